import { parse } from 'yaml';
import { chartFiles } from './chart.ts';

function generate(chart) {
  const tree = { resolve: (path) => path, has: (path) => path === 'charts/web/Chart.yaml' };
  const place = { folder: 'apps/shop', name: 'shop', objectName: 'shop', inherited: new Map() };
  const { helmGlobals, helmCharts } = parse(chartFiles(tree, place, chart, new Map())['helm.yaml']);
  return { ...helmGlobals, ...helmCharts[0].chartArgs };
}

test.each([
  ['https://example.com/web', { repo: 'https://example.com' }],
  ['http://127.0.0.1:8080/a/b/web@1.10', { repo: 'http://127.0.0.1:8080/a/b', version: '1.10' }],
  ['oci://example.com:5000/a/web:1.2.3', { repo: 'oci://example.com:5000/a', version: '1.2.3' }],
  ['charts/web', { chartHome: '../../charts' }],
])('--chart=%s', (chart, expected) => {
  expect(generate(chart)).toEqual({ chartHome: 'charts', name: 'web', ...expected });
});

test.each([
  'https://example.com',
  'https://example.com/web-1.0.0.tgz',
  'https://reader:open-sesame@example.com/web',
  'stable/web',
])('--chart=%s is refused', (chart) => {
  const message = expect.not.stringContaining('sesame');
  expect(() => generate(chart)).toThrow(
    expect.objectContaining({ code: 'chart-address-invalid', message }),
  );
});
