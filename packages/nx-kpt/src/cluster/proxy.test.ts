import { proxyFromVariables } from './proxy.ts';

const PROXY = 'http://proxy.test:3128';

test.each([
  ['https://api.corp.test', '', true],
  ['https://api.corp.test', '*', false],
  ['https://api.corp.test', 'other.test, CORP.test', false],
  ['https://api.corp.test', '.corp.test', false],
  ['https://api.corp.test', '*.corp.test', false],
  ['https://corp.test', '.corp.test', true],
  ['https://megacorp.test', 'corp.test', true],
  ['https://api.corp.test', 'corp.test:443', false],
  ['https://api.corp.test:6443', 'corp.test:443', true],
  ['https://192.0.2.7:6443', '192.0.2.0/24', false],
  ['https://192.0.2.7:6443', '192.0.2.8,198.51.100.0/24,192.0.2.0/99', true],
  ['https://[2001:db8::1]:6443', '[2001:db8::1]:6443', false],
  ['https://[2001:db8::1]', '2001:db8::/32', false],
  ['https://localhost:6443', '', false],
  ['https://127.0.0.2', '', false],
  ['http://api.corp.test', '', false],
])('%s with NO_PROXY=%j goes through HTTPS_PROXY: %s', (server, NO_PROXY, isProxied) => {
  const proxy = proxyFromVariables(new URL(server), { HTTPS_PROXY: PROXY, NO_PROXY });
  expect(proxy).toBe(isProxied ? PROXY : undefined);
});

test('a variable may be in lower case, and lack a scheme', () => {
  const variables = { http_proxy: 'proxy.test:3128' };
  expect(proxyFromVariables(new URL('http://api.corp.test'), variables)).toBe(PROXY);
});
