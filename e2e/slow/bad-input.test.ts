import { readdirSync, symlinkSync, truncateSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { configMap, kptPackage } from '../../testing/fixtures.ts';
import { TestWorkspace, checkout } from '../support/workspace.ts';

const marked = (name) => `${configMap(name)}  tag: none # kpt-set: \${tag}\n`;
const many = (amount) =>
  Object.assign(
    {},
    ...Array.from({ length: amount }, (_, index) =>
      kptPackage(`top/app-${index}`, { 'map.yaml': marked(`app-${index}`) }),
    ),
  );
const tree = (amount) =>
  new TestWorkspace({ ...kptPackage('top', {}, { values: { tag: 'one' } }), ...many(amount) });
const tagsIn = (workspace) =>
  readdirSync(workspace.path('dist/kpt/default')).flatMap((project) =>
    workspace.rendered(project).map(({ data }) => data.tag),
  );

test('past each limit comes a refusal, within a cap on memory and time, and the rest renders', async () => {
  const levels = Array.from(
    { length: 30 },
    (_, level) => `  l${level + 1}: &l${level + 1} [${`*l${level},`.repeat(9)}]\n`,
  );
  const workspace = new TestWorkspace({
    ...kptPackage('aliases', { 'map.yaml': `${configMap('a')}  l0: &l0 [x]\n${levels.join('')}` }),
    ...kptPackage('deep', { 'map.yaml': `${configMap('b')}  deep: ${'['.repeat(100_000)}\n` }),
    ...kptPackage('huge', { 'map.yaml': '' }),
    ...kptPackage('loop'),
    ...kptPackage('large', {
      'map.yaml':
        configMap('c') +
        Array.from({ length: 100_000 }, (_, index) => `  key-${index}: ${'x'.repeat(40)}\n`).join(
          '',
        ),
    }),
  });
  truncateSync(workspace.path('huge/map.yaml'), 200 * 2 ** 20);
  symlinkSync('self.yaml', workspace.path('loop/self.yaml'));
  symlinkSync('..', workspace.path('large/up'));

  const { all, exitCode } = await workspace.start(
    'run-many -t render',
    { NODE_OPTIONS: '--max-old-space-size=400' },
    { timeout: 120_000 },
  );
  expect(exitCode).toBe(1);
  expect(all).toMatch(/aliases\/map\.yaml:\d+: .*limit of 1000000 nodes/);
  expect(all).toMatch(/deep\/map\.yaml:\d+: .*200/);
  expect(all).toContain('huge/map.yaml: the file is larger than the limit of 64 MB');
  expect(all).toMatch(/loop\/self\.yaml: .*link/);
  expect(workspace.read('dist/kpt/default/large/resources.yaml').match(/ key-/g)).toHaveLength(
    100_000,
  );
});

test('a disk that takes no more leaves every source as it was', async () => {
  const workspace = tree(2)
    .write({ 'top/app-1/big.yaml': `${marked('big')}  filler: ${'x'.repeat(6_000_000)}\n` })
    .commit();
  // A cap on the size of a file fails a write part way through, as a full disk does.
  const script = 'ulimit -f 8000; exec "$0" set top --values tag=two';
  const options = {
    cwd: workspace.root,
    env: workspace.env,
    extendEnv: false,
    all: true,
    reject: false,
  };
  const { all, exitCode } = await execa(
    'sh',
    ['-c', script, `${checkout}/node_modules/.bin/nx`],
    options,
  );
  expect([exitCode, all]).toEqual([1, expect.stringContaining('Free some disk space')]);
  expect(workspace.git('status', '--porcelain')).toBe('');
});

test('after Ctrl-C in the middle of a render, the next run is whole', async () => {
  const workspace = tree(150);
  const running = workspace.start('run-many -t render', {}, { detached: true });
  while (!workspace.exists('dist/kpt/default')) await setTimeout(5);
  process.kill(-running.pid, 'SIGINT');
  await running;

  await workspace.nx('run-many -t render');
  expect(tagsIn(workspace)).toEqual(Array(150).fill('one'));
  const left = readdirSync(workspace.path('dist/kpt/default'), { recursive: true });
  expect(left.filter((path) => path.includes('/') && !path.endsWith('/resources.yaml'))).toEqual(
    [],
  );
});

test('two renders at once both succeed', async () => {
  const workspace = tree(60);
  await Promise.all([workspace.nx('run-many -t render'), workspace.nx('run-many -t render')]);
  expect(tagsIn(workspace)).toEqual(Array(60).fill('one'));
});

test('of two values set at once, neither is lost', async () => {
  const workspace = new TestWorkspace(
    kptPackage(
      'app',
      Object.fromEntries(
        Array.from({ length: 300 }, (_, index) => [
          `${index}.yaml`,
          `${marked(`map-${index}`)}  size: none # kpt-set: \${size}\n`,
        ]),
      ),
      { values: { tag: 'one', size: 'small' } },
    ),
  );
  await Promise.all([
    workspace.nx('set app --values tag=two'),
    workspace.nx('set app --values size=large'),
  ]);
  for (const file of ['app/setters.yaml', 'app/0.yaml'])
    expect(workspace.read(file)).toMatch(/tag: two[^]*size: large/);
});

test('a file that is saved during a run is not cached as its old content', async () => {
  const workspace = tree(1);
  const original = workspace.read('top/app-0/map.yaml');
  const save = { command: 'echo "  late: edit" >> top/app-0/map.yaml', dependsOn: ['set'] };
  const project = (dependsOn) => ({
    'top/app-0/project.json': { name: 'app', targets: { save, render: { dependsOn } } },
  });

  workspace.write(project(['set', 'save']));
  expect(await workspace.nxFails('render app')).toMatch(/top\/app-0: .*changed during the run/);
  expect(workspace.exists('dist/kpt/default/app')).toBe(false);

  await workspace.write({ ...project(['set']), 'top/app-0/map.yaml': original }).nx('render app');
  expect(workspace.rendered('app')[0].data).not.toHaveProperty('late');
});
