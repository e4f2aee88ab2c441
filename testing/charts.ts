import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { kptPackage, manifest } from './fixtures.ts';
import { Repository, isolatedEnv, temporaryFolder } from './repository.ts';

/** Keeps helm from the machine's repositories, logins and caches. */
export function helmEnv() {
  const home = temporaryFolder();
  return {
    ...isolatedEnv,
    HELM_CONFIG_HOME: join(home, 'config'),
    HELM_CACHE_HOME: join(home, 'cache'),
    HELM_DATA_HOME: join(home, 'data'),
    DOCKER_CONFIG: join(home, 'docker'),
    NO_PROXY: '127.0.0.1',
  };
}

/** The files of a chart at `folder`. Those that are given by a bare name are templates. */
export function chartFiles(folder, files = {}, { values = {}, ...metadata } = {}) {
  const name = folder.split('/').at(-1);
  return {
    [`${folder}/Chart.yaml`]: manifest({ apiVersion: 'v2', name, version: '1.0.0', ...metadata }),
    [`${folder}/values.yaml`]: manifest(values),
    ...Object.fromEntries(
      Object.entries(files).map(([file, text]) => [
        `${folder}/${file.includes('/') ? '' : 'templates/'}${file}`,
        text,
      ]),
    ),
  };
}

export const HELM_STEP = { image: 'gcr.io/kpt-fn/render-helm-chart:v0.2.2' };

/** A package whose first step after apply-setters renders a chart from its `charts` folder. */
export function helmPackage(folder, chartArgs, { templateOptions, files, ...fields } = {}) {
  const config = {
    apiVersion: 'fn.kpt.dev/v1alpha1',
    kind: 'RenderHelmChart',
    metadata: { name: 'chart', annotations: { 'config.kubernetes.io/local-config': 'true' } },
    helmGlobals: { chartHome: 'charts' },
    helmCharts: [
      {
        chartArgs,
        templateOptions: { releaseName: 'demo', namespace: 'shop', ...templateOptions },
      },
    ],
  };
  const mutators = [{ ...HELM_STEP, configPath: 'helm.yaml' }, ...(fields.mutators ?? [])];
  return kptPackage(folder, { 'helm.yaml': manifest(config), ...files }, { ...fields, mutators });
}

const digestOf = (bytes) => `sha256:${hash('sha256', bytes)}`;

/** Serves charts on loopback, both as an HTTP repository and as an OCI registry. */
export class ChartServer {
  charts = [];
  requests = [];
  /** Set it to `user:password` to require a login for the HTTP repository. */
  login;
  #blobs = new Map();
  #server = createServer((request, response) => {
    this.requests.push(request.url);
    const [status, body = '', headers = {}] = this.#answer(request);
    response.writeHead(status, { 'content-length': Buffer.byteLength(body), ...headers }).end(body);
  });

  async start() {
    await new Promise((resolve) => this.#server.listen(0, '127.0.0.1', resolve));
    const host = `127.0.0.1:${this.#server.address().port}`;
    this.urls = { http: `http://${host}/charts`, oci: `oci://${host}/charts` };
    return this;
  }

  stop() {
    this.#server.closeAllConnections();
    return new Promise((resolve) => this.#server.close(resolve));
  }

  /** Publishes a folder as it is, so with none of the dependencies that `helm package` demands. */
  publishFolder(parent, name, version) {
    const file = join(temporaryFolder(), 'chart.tgz');
    execaSync('tar', ['-czf', file, '-C', parent, name]);
    const archive = readFileSync(file);
    const others = this.charts.filter((chart) => chart.name !== name || chart.version !== version);
    this.charts = [...others, { name, version, archive }];
    return digestOf(archive);
  }

  publish(name, version, files, metadata = {}) {
    const { root } = new Repository(chartFiles(name, files, { version, ...metadata }));
    return this.publishFolder(root, name, version);
  }

  #answer({ url, headers }) {
    const { pathname } = new URL(url, 'http://127.0.0.1');
    if (pathname.startsWith('/v2')) return this.#answerRegistry(pathname);
    if (this.login && headers.authorization !== `Basic ${btoa(this.login)}`) return [401];
    const fileOf = ({ name, version }) => `${name}-${version}.tgz`;
    if (pathname === '/charts/index.yaml') {
      const entries = {};
      for (const { name, version } of this.charts) {
        const entry = { apiVersion: 'v2', name, version, urls: [fileOf({ name, version })] };
        (entries[name] ??= []).push(entry);
      }
      return [200, manifest({ apiVersion: 'v1', entries })];
    }
    const chart = this.charts.find((each) => pathname === `/charts/${fileOf(each)}`);
    return chart ? [200, chart.archive] : [404];
  }

  #answerRegistry(path) {
    const [, name, kind, reference] = /^\/v2\/charts\/([^/]+)\/(\w+)\/(.+)/.exec(path) ?? [];
    if (name === undefined) return [200];
    const versions = this.charts.filter((chart) => chart.name === name);
    if (kind === 'tags')
      return [200, JSON.stringify({ name, tags: versions.map(({ version }) => version) })];
    const tagged = versions.find(({ version }) => version === reference);
    const digest = tagged ? this.#storeManifest(tagged).digest : reference;
    const { bytes, mediaType } = this.#blobs.get(digest) ?? {};
    return bytes
      ? [200, bytes, { 'content-type': mediaType, 'docker-content-digest': digest }]
      : [404];
  }

  #storeManifest({ name, version, archive }) {
    const store = (mediaType, content) => {
      const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
      this.#blobs.set(digestOf(bytes), { bytes, mediaType });
      return { mediaType, digest: digestOf(bytes), size: bytes.length };
    };
    return store('application/vnd.oci.image.manifest.v1+json', {
      schemaVersion: 2,
      config: store('application/vnd.cncf.helm.config.v1+json', {
        apiVersion: 'v2',
        name,
        version,
      }),
      layers: [store('application/vnd.cncf.helm.chart.content.v1.tar+gzip', archive)],
    });
  }
}
