import { configMap, kptPackage } from '../testing/fixtures.ts';
import { TestWorkspace } from './support/workspace.ts';

test('review fails for a change only with --exit-code, and adds to the Markdown file', async () => {
  const files = kptPackage('app', { 'map.yaml': configMap('map') });
  const workspace = new TestWorkspace(files, { environments: { staging: {}, prod: {} } }).commit();
  const review = (...args) => workspace.cli(['review', ...args].join(' '));
  expect(await review('--exit-code')).toMatchObject({ exitCode: 0, stderr: '' });
  expect(await review('--bsae=main')).toMatchObject({ exitCode: 2, stdout: '' });

  workspace.edit('app/map.yaml', 'value', 'new').write({ 'dist/summary.md': 'Earlier.\n' });
  expect(await review('--base=main', '-c=prod', '--markdown=dist/summary.md')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('ConfigMap map, in app (prod)'),
  });
  expect(workspace.read('dist/summary.md')).toMatch(/^Earlier\.\n## Review[^]*\+ data.key: new/);
  expect(await review('--exit-code')).toMatchObject({ exitCode: 1 });

  workspace.write({ 'app/map.yaml': '[' });
  expect(await review()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('Fails') });
});
