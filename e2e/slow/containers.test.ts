import { configMap, kptPackage } from '../../testing/fixtures.ts';
import { Podman } from '../support/podman.ts';
import { until } from '../../testing/processes.ts';
import { describeWith } from '../../testing/programs.ts';
import { TestWorkspace } from '../support/workspace.ts';

const packageWith = (folder, step) =>
  kptPackage(
    folder,
    { 'map.yaml': configMap('map', undefined, { text: 'before' }) },
    { mutators: [step] },
  );
const textOf = (workspace, project) => workspace.rendered(project)[0].data.text;

test('with no runtime, the error names the function and the other packages render', async () => {
  const workspace = new TestWorkspace({
    ...packageWith('apps/unknown', { image: 'set-labels:v0.9.0', configMap: { a: 'b' } }),
    ...packageWith('apps/known', { image: 'set-labels:v0.2.0', configMap: { a: 'b' } }),
  });
  expect(await workspace.nxFails('run-many -t render')).toContain(
    'apps/unknown/Kptfile:9: the function "set-labels:v0.9.0" needs a container runtime',
  );
  expect(workspace.rendered('apps-known')[0].metadata.labels).toEqual({ a: 'b' });
  expect(workspace.exists('dist/kpt/default/apps-unknown')).toBe(false);
});

describeWith(['podman', 'runc', 'busybox'], 'with podman', () => {
  let podman;
  beforeAll(() => {
    podman = new Podman();
    podman.build('localhost/stuck:v1', "trap '' INT TERM; sleep 600");
  });
  afterAll(() => podman.run('rm', '--all', '--force'));

  function workspaceWith(files, options) {
    const workspace = new TestWorkspace(files, options);
    workspace.env.KPT_FN_RUNTIME = podman.program;
    return workspace;
  }

  test('an image runs with no network and no privileges, and its render lasts until its tag moves', async () => {
    podman.build(
      'localhost/probe:stable',
      'sed "s/before/$(id -u) $(ls /sys/class/net) $(grep NoNewPrivs /proc/self/status | sed "s/\\W//g")/"',
    );
    const workspace = workspaceWith(packageWith('app', { image: 'localhost/probe:stable' }));
    await workspace.nx('render app');
    expect(textOf(workspace, 'app')).toBe('65534 lo NoNewPrivs1');
    expect(await workspace.nx('render app')).toMatch(/app:render .*cache/);

    podman.build('localhost/probe:stable', 'sed s/before/moved/');
    await workspace.nx('render app');
    expect(textOf(workspace, 'app')).toBe('moved');
    expect(podman.containers('--all')).toEqual([]);
  });

  test('builtIns: false runs a catalog image, a range takes the newest tag, and failures say why', async () => {
    podman.build(
      'ghcr.io/kptdev/krm-functions-catalog/set-labels:v0.2.0',
      'sed s/before/container/',
    );
    for (const tag of ['v1.2.0', 'v1.10.0', 'v2.0.0'])
      podman.build(`localhost/ranged:${tag}`, `sed s/before/${tag}/`);
    podman.build('localhost/failing:v1', 'echo no quota >&2; exit 2');
    const workspace = workspaceWith(
      {
        ...packageWith('catalog', { image: 'set-labels:v0.2.0' }),
        ...packageWith('ranged', { image: 'localhost/ranged', tag: '^1' }),
        ...packageWith('failing', { image: 'localhost/failing:v1' }),
        ...packageWith('absent', { image: 'localhost/absent:v1' }),
      },
      { builtIns: false },
    );
    const output = await workspace.nxFails('run-many -t render');
    expect(textOf(workspace, 'catalog')).toBe('container');
    expect(textOf(workspace, 'ranged')).toBe('v1.10.0');
    expect(output).toContain('"localhost/failing:v1" failed with exit code 2.\nno quota');
    expect(output).toMatch(/"localhost\/absent:v1" failed.*\n.*image not known/);
  });

  test('a timeout removes the container', async () => {
    const workspace = workspaceWith(packageWith('app', { image: 'localhost/stuck:v1' }), {
      functionTimeout: 3,
    });
    expect(await workspace.nxFails('render app')).toContain('timed out after 3 seconds');
    expect(podman.containers('--all')).toEqual([]);
  });

  test.each(['--batch', '--batch=false'])('Ctrl-C leaves no container, with %s', async (flag) => {
    const workspace = workspaceWith(packageWith('app', { image: 'localhost/stuck:v1' }));
    const nx = workspace.start(['render', 'app', flag], {}, { detached: true });
    await until(() => podman.containers().length > 0);
    process.kill(-nx.pid, 'SIGINT');
    await nx;
    await until(() => podman.containers('--all').length === 0);
    expect(workspace.exists('dist/kpt/default/app')).toBe(false);
  });
});
