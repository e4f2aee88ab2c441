import http from 'node:http';
import https from 'node:https';
import { BlockList, isIP } from 'node:net';
import type { Variables } from '../support/program.ts';

const LOOPBACK = ['127.0.0.0/8', '::1'];

/** Keeps connections to a server open, through the proxy that client-go would use, if any. */
export async function createAgent(
  server: URL,
  proxyUrl: string | undefined,
  variables: Variables,
): Promise<http.Agent> {
  const proxy = proxyUrl || proxyFromVariables(server, variables);
  const options = { keepAlive: true };
  const isPlain = server.protocol === 'http:';
  if (!proxy) return new (isPlain ? http : https).Agent(options);
  if (proxy.startsWith('socks')) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // To Go, socks5 means that the proxy resolves the name. This library calls that socks5h.
    return new SocksProxyAgent(proxy.replace(/^socks5:/, 'socks5h:'), options);
  }
  const { HttpProxyAgent, HttpsProxyAgent } = await import('hpagent');
  return new (isPlain ? HttpProxyAgent : HttpsProxyAgent)({ ...options, proxy });
}

/** The proxy in HTTPS_PROXY or HTTP_PROXY, unless the server is on loopback or in NO_PROXY. */
export function proxyFromVariables(server: URL, variables: Variables): string | undefined {
  const variable = (name: string): string => variables[name] || variables[name.toLowerCase()] || '';
  const proxy = variable(server.protocol === 'http:' ? 'HTTP_PROXY' : 'HTTPS_PROXY');
  if (!proxy || server.hostname === 'localhost') return undefined;
  const exceptions = [...LOOPBACK, ...variable('NO_PROXY').toLowerCase().split(',')];
  if (exceptions.some((pattern) => matches(server, pattern.trim()))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

/** A pattern is `*`, a CIDR range, or an address or domain with an optional port. */
function matches(server: URL, pattern: string): boolean {
  if (pattern === '*') return true;
  const [, name = pattern, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(pattern) ?? [];
  if (port && port !== (server.port || (server.protocol === 'http:' ? '80' : '443'))) return false;

  const host = withoutBrackets(server.hostname);
  if (isIP(host)) return isInRange(host, withoutBrackets(name));
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

function isInRange(address: string, range: string): boolean {
  const [family, length] = isIP(address) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  const [, network = '', prefix = length] = /^([^/]*)(?:\/(\d+))?$/.exec(range) ?? [];
  if (isIP(network) !== isIP(address) || Number(prefix) > length) return false;
  const subnet = new BlockList();
  subnet.addSubnet(network, Number(prefix), family);
  return subnet.check(address, family);
}

function withoutBrackets(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}
