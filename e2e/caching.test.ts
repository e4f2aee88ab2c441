import { chmodSync, rmSync, symlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { configMap, kptPackage } from '../testing/fixtures.ts';
import { Repository, TestWorkspace } from './support/workspace.ts';

const marked = (name) => `${configMap(name)}  tag: none # kpt-set: \${tag}\n`;
const dataOf = (workspace, ...project) => workspace.rendered(...project).at(-1).data;

test('without its dependencies, render uses no cache and says why', async () => {
  const workspace = new TestWorkspace({
    '.gitignore': 'node_modules\ndist\n.nx\n*.local.yaml\n',
    ...kptPackage('app', { 'map.local.yaml': configMap('map', 'default', { key: 'old' }) }),
  });
  await workspace.nx('render app --exclude-task-dependencies');
  workspace.edit('app/map.local.yaml', 'old', 'new');
  expect(await workspace.nx('render app --exclude-task-dependencies')).toContain(
    'this run uses no cache, because with --exclude-task-dependencies',
  );
  expect(dataOf(workspace, 'app').key).toBe('new');
});

describe('targetDefaults for render', () => {
  const family = (render) =>
    new TestWorkspace({
      'nx.json': { plugins: ['nx-kpt'], analytics: false, targetDefaults: { render } },
      ...kptPackage('top', {}, { values: { tag: 'old' } }),
      ...kptPackage('top/child', { 'map.yaml': marked('map') }),
    });

  test('that replace its inputs turn the cache off', async () => {
    const workspace = family({ cache: true, inputs: ['default'] });
    await workspace.nx('view top-child');
    workspace.edit('top/setters.yaml', 'old', 'new');
    expect(await workspace.nx('render top-child')).toContain('replaces the inputs of render');
    expect(dataOf(workspace, 'top-child').tag).toBe('new');
  });

  test('that add to its inputs keep it on', async () => {
    const workspace = family({ inputs: ['...', '{workspaceRoot}/package.json'] });
    await workspace.nx('render top-child');
    expect(await workspace.nx('render top-child')).toMatch(/from the cache .* 1 out of 2/);
  });
});

test('a run with other values waits until the first has cached its output', async () => {
  const workspace = new TestWorkspace(
    {
      ...kptPackage(
        'app',
        { 'map.yaml': marked('map') },
        { values: { tag: 'none' }, annotations: { 'nx-kpt.dev/from-env': 'tag=TAG' } },
      ),
      ...kptPackage(
        'slow',
        { 'wait.sh': '#!/bin/sh\nwhile [ ! -e "$GO" ]; do sleep 0.1; done; cat\n' },
        { mutators: [{ exec: './wait.sh' }] },
      ),
    },
    { allowExec: true },
  );
  chmodSync(workspace.path('slow/wait.sh'), 0o755);
  const first = workspace.nx('run-many -t render', { TAG: 'blue', GO: workspace.path('.nx/go') });
  while (!workspace.exists('dist/kpt/default/app/resources.yaml')) await sleep(50);

  const second = workspace.start('render app', { TAG: 'green' });
  for await (const line of second.iterable({ from: 'all' }))
    if (line.includes('waiting, because another command')) workspace.write({ '.nx/go': '' });
  await first;
  expect([(await second).exitCode, dataOf(workspace, 'app').tag]).toEqual([0, 'green']);

  await workspace.write({ dist: null }).nx('render app', { TAG: 'blue' });
  expect(dataOf(workspace, 'app').tag).toBe('blue');
});

test('affected follows a link to a folder, and a submodule', async () => {
  const base = (key) => ({
    'map.yaml': configMap('map', 'default', { key }),
    'kustomization.yaml': 'resources: [map.yaml]\n',
  });
  const within = (folder, files) =>
    Object.fromEntries(Object.entries(files).map(([file, text]) => [`${folder}/${file}`, text]));
  const upstream = new Repository(base('one')).commit();
  const workspace = new TestWorkspace({
    ...within('releases/v1', base('one')),
    ...within('releases/v2', base('two')),
    ...kptPackage('linked', { 'kustomization.yaml': 'resources: [../releases/stable]\n' }),
    ...kptPackage('vendored', { 'kustomization.yaml': 'resources: [../vendor/up]\n' }),
    ...kptPackage('unrelated'),
  });
  symlinkSync('v1', workspace.path('releases/stable'));
  workspace.git('submodule', 'add', '--quiet', upstream.root, 'vendor/up');
  workspace.commit();

  rmSync(workspace.path('releases/stable'));
  symlinkSync('v2', workspace.path('releases/stable'));
  upstream.write(base('two')).commit();
  workspace.git('-C', 'vendor/up', 'pull', '--quiet');
  await workspace.commit().nx('affected -t render --base=HEAD~1 --head=HEAD');
  expect([dataOf(workspace, 'linked').key, dataOf(workspace, 'vendored').key]).toEqual([
    'two',
    'two',
  ]);
  expect(workspace.exists('dist/kpt/default/unrelated')).toBe(false);
});

test("a batch reads a configuration's .env file and a project's, as a lone task would", async () => {
  const app = (folder, files) =>
    kptPackage(
      folder,
      { 'map.yaml': marked(folder), ...files },
      { values: { tag: 'none' }, annotations: { 'nx-kpt.dev/from-env': 'tag=TAG' } },
    );
  const workspace = new TestWorkspace(
    {
      '.env': 'TAG=dev\n',
      '.env.prod': 'TAG=prod\n',
      ...app('plain'),
      ...app('own', { '.env': 'TAG=own\n' }),
    },
    { environments: { prod: {} } },
  );
  await workspace.nx('run-many -t render -c prod');
  expect([dataOf(workspace, 'plain', 'prod').tag, dataOf(workspace, 'own', 'prod').tag]).toEqual([
    'prod',
    'own',
  ]);
});
