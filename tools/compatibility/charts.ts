import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** What the recorded packages name as their chart repository. A proxy on loopback answers for it. */
export const CHARTS_URL = 'http://charts.invalid';

/** The archives of the chart `metrics` in base64, by version. */
export type Archives = Record<string, string>;

export interface ChartProxy {
  /** The variables with which helm finds the charts at `CHARTS_URL`. */
  readonly env: Record<string, string>;
  readonly stop: () => void;
}

export async function serveCharts(archives: Archives): Promise<ChartProxy> {
  const metrics = Object.keys(archives).map((version) => ({
    apiVersion: 'v2',
    name: 'metrics',
    version,
    urls: [`metrics-${version}.tgz`],
  }));
  const server = createServer(({ url = '' }, response) => {
    const archive = archives[/metrics-(.+)\.tgz$/.exec(url)?.[1] ?? ''];
    if (archive !== undefined) response.end(Buffer.from(archive, 'base64'));
    else if (url.endsWith('/index.yaml'))
      response.end(JSON.stringify({ apiVersion: 'v1', entries: { metrics } }));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    env: { HTTP_PROXY: proxy, http_proxy: proxy, NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1' },
    stop: () => server.close().closeAllConnections(),
  };
}
