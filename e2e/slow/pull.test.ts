import { under, unfetched } from '../../packages/nx-kpt/src/upstream/testing/setup.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { configMap, kptPackage, kptfile, namespace } from '../../testing/fixtures.ts';
import { Repository, TestWorkspace, temporaryFolder } from '../support/workspace.ts';

const marked = (name) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n  annotations:\n    team: red # kpt-set: \${team}\n`;
const withTeam = (files) => kptPackage('pkg', files, { values: { team: 'red' } });
const instanceOf = (upstream, source) => ({ 'app/Kptfile': unfetched(upstream.root, source) });
const teamsIn = (workspace) =>
  workspace.rendered('app').map(({ metadata }) => [metadata.name, metadata.annotations.team]);

test('a CRLF file keeps its resources, line endings and markers through pull, update and set', async () => {
  const trees = `${marked('ash')}---\n${marked('elm')}`.replaceAll('\n', '\r\n');
  const upstream = new Repository(withTeam({ 'trees.yaml': trees })).commit('v1');
  upstream.write({ 'pkg/README.md': 'unrelated' }).commit('1.10');
  const workspace = new TestWorkspace(instanceOf(upstream));

  expect(await workspace.nx('pull app')).toContain('Fetched app');
  expect(await workspace.nx('pull app --ref 1.10')).toMatch(/Updated app from v1 .* to 1\.10/);
  await workspace.nx('set app --values team=blue');
  await workspace.nx('render app');
  expect(workspace.read('app/trees.yaml')).toBe(trees.replaceAll('red', 'blue'));
  expect(teamsIn(workspace)).toEqual([
    ['ash', 'blue'],
    ['elm', 'blue'],
  ]);
});

test('a list of patch operations is copied as it is, and render suggests .krmignore', async () => {
  const operations = '- op: remove\n  path: /spec\n';
  const inset = { Kptfile: kptfile('inset'), 'ops.yaml': operations };
  const upstream = new Repository(withTeam({ 'a.yaml': marked('a'), ...under('inset', inset) }));
  const workspace = new TestWorkspace(instanceOf(upstream.commit('v1')));

  expect(await workspace.nxFails('render app')).toMatch(/app\/inset\/ops\.yaml[^]*\.krmignore/);
  expect(workspace.read('app/inset/ops.yaml')).toBe(operations);
  await workspace.write({ 'app/inset/.krmignore': 'ops.yaml\n' }).nx('run-many -t render');
  expect(teamsIn(workspace)).toEqual([['a', 'red']]);
});

test('what a pull skips is shown among the tasks that wait for it', async () => {
  const upstream = new Repository(withTeam({ 'a.yaml': marked('a'), 'project.json': '{}' }));
  const workspace = new TestWorkspace(instanceOf(upstream.commit('v1')));
  expect(await workspace.nx('run-many -t render')).toContain('Skipped the project file');
});

test('an unreachable repository fails its own package, and the others still render', async () => {
  const upstream = new Repository(withTeam({ 'a.yaml': marked('a') })).commit('v1');
  const broken = unfetched(`${temporaryFolder()}/gone`);
  const workspace = new TestWorkspace({ ...instanceOf(upstream), 'broken/Kptfile': broken });

  const output = await workspace.nxFails('run-many -t render');
  expect(output).toMatch(/broken\/Kptfile:10: git could not read[^]*git ls-remote/);
  expect(workspace.read('broken/Kptfile')).toBe(broken);
  expect(workspace.exists('dist/kpt/default/broken')).toBe(false);
  expect(teamsIn(workspace)).toEqual([['a', 'red']]);
});

test('unbatched, with the flags of other targets, --check and --dry-run show and change nothing', async () => {
  const upstream = new Repository(withTeam({ 'a.yaml': marked('a') })).commit('v1');
  const workspace = new TestWorkspace({ ...instanceOf(upstream), ...kptPackage('other') });
  await workspace.nx('run-many -t pull --batch=false --wait=false --context=1');
  workspace.commit();
  upstream.write({ 'pkg/b.yaml': marked('b') }).commit('v2');

  expect(await workspace.nx('run-many -t pull --check')).toContain('v2 is newer');
  expect(await workspace.nx('run-many -t pull --ref=v2 --dry-run')).toContain('added   app/b.yaml');
  expect(workspace.git('status', '--porcelain')).toBe('');
});

test('--check --exit-code fails only while there is something to pull, and keeps the output', async () => {
  const upstream = new Repository(withTeam({ 'a.yaml': marked('a') })).commit('v1');
  const workspace = new TestWorkspace({ ...instanceOf(upstream), ...kptPackage('other') });
  await workspace.nx('render app');
  expect(await workspace.nx('run-many -t pull --check --exit-code')).toContain('up to date');

  upstream.write({ 'pkg/b.yaml': marked('b') }).commit('v2');
  expect(await workspace.nxFails('run-many -t pull --check --exit-code')).toContain('v2 is newer');
  expect(teamsIn(workspace)).toEqual([['a', 'red']]);
  expect(await workspace.nxFails('pull app --ref=v2 --exit-code')).toContain('Add --check');
});

test('a blueprint is an edge, and its uncommitted edit reaches both instances', async () => {
  const source = unfetched('.', { directory: '/pkg', ref: 'HEAD' });
  const workspace = new TestWorkspace({
    ...withTeam({ 'a.yaml': marked('a') }),
    'app/Kptfile': source,
    'other/Kptfile': source,
  });
  await workspace.nx('run-many -t set -p app,other --values team=blue');
  workspace.edit('pkg/a.yaml', 'name: a', 'name: a\n  labels: { tier: web }');

  await workspace.nx('run-many -t pull --update');
  const updated = workspace.read('pkg/a.yaml').replace('red', 'blue');
  expect([workspace.read('app/a.yaml'), workspace.read('other/a.yaml')]).toEqual([
    updated,
    updated,
  ]);
  const { graph } = await workspace.nxJson('graph --print');
  expect(graph.dependencies.app).toMatchObject([{ target: 'pkg' }]);
});

describeWithCluster('one run on a fresh clone', (cluster) => {
  test('applies what it pulled, subpackages included, and never a stale render', async () => {
    const files = (version) =>
      kptPackage('pkg', {
        'namespace.yaml': namespace('pulled'),
        ...kptPackage('sub', { 'a.yaml': configMap('a', 'pulled', { version }) }),
      });
    const upstream = new Repository(files('v1')).commit('v1').write(files('v2')).commit('v2');
    const workspace = new TestWorkspace(instanceOf(upstream));
    const applied = async () => {
      await workspace.nx('run-many -t apply', cluster.env);
      return (await cluster.get('configmap/a', 'pulled')).data.version;
    };

    workspace.commit();
    expect(await applied()).toBe('v1');
    const uid = await cluster.uid('configmap/a', 'pulled');

    // The subpackage is a project from now on, and is updated in the run that renders it.
    expect(await applied()).toBe('v1');
    workspace.commit().edit('app/Kptfile', 'ref: v1', 'ref: v2');
    expect(await applied()).toBe('v2');
    expect(await cluster.uid('configmap/a', 'pulled')).toBe(uid);
  });
});
