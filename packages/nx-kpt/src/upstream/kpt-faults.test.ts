import {
  SETTERS_STEP,
  configMap,
  kptfile,
  manifest,
  setters,
} from '../../../../testing/fixtures.ts';
import { Repository } from '../../../../testing/repository.ts';
import { Scene, deployment, pull, under, unfetched } from './testing/setup.ts';

// The ways in which `kpt pkg update` loses work. Being killed is in e2e/pull-killed.test.ts.

const crate = (size, more) => ({ 'crate.yaml': configMap('crate', undefined, { size, ...more }) });
const kustomization = (...resources) => ({ 'kustomization.yaml': manifest({ resources }) });
const V2 = { ref: 'v2' };

describe('a field that both sides edited', () => {
  const conflicted = async () =>
    (await Scene.fetched(crate('small')))
      .change(crate('medium', { mine: 'x' }))
      .release('v2', crate('large', { theirs: 'z' }));

  test('stops the update with its file, its name and all three values', async () => {
    expect(await (await conflicted()).refusal(V2)).toContain(
      'app/crate.yaml:6: conflict in data.size of ConfigMap crate\n' +
        '  original: small\n  local:    medium\n  upstream: large',
    );
  });

  test.each([
    ['local', 'medium'],
    ['upstream', 'large'],
  ])('is settled by --prefer=%s, and the other edits stay', async (prefer, size) => {
    const scene = await conflicted();
    expect(await scene.pull({ ...V2, prefer })).toContain(`Settled for the ${prefer} value`);
    expect(scene.object('crate.yaml').data).toEqual({ size, mine: 'x', theirs: 'z' });
  });
});

test("local additions to args and to a kustomization's resources stay", async () => {
  const files = (...items) => ({
    'web.yaml': deployment({ args: items.map((item) => `--${item}`) }),
    ...kustomization(...items),
  });
  const scene = await Scene.fetched(files('a'));
  await scene.change(files('a', 'mine')).release('v2', files('a', 'theirs')).pull(V2);
  expect(scene.files()).toMatchObject(files('a', 'mine', 'theirs'));
});

test.each(['resource-merge', 'force-delete-replace'])(
  '%s rewrites uncommitted work only with --force',
  async (strategy) => {
    const scene = await Scene.fetched(crate('small'), { strategy });
    scene.release('v2', crate('large')).workspace.write(under('app', crate('small', { a: 'b' })));
    expect(await scene.refusal(V2)).toContain('uncommitted work in:\n  app/crate.yaml');
    await scene.pull({ ...V2, force: true });
    expect(scene.object('crate.yaml').data.size).toBe('large');
  },
);

test('force-delete-replace spares the inventory, the project file, overlays and local subpackages', async () => {
  const own = {
    'resourcegroup.yaml': configMap('inventory'),
    'project.json': '{}',
    'setters.prod.yaml': setters({ a: 'b' }),
    'mine/Kptfile': kptfile('mine'),
    'mine/a.yaml': configMap('a'),
  };
  const scene = await Scene.fetched(crate('small'), { strategy: 'force-delete-replace' });
  scene.change({ ...own, ...crate('medium'), 'extra.yaml': configMap('extra') });
  await scene.release('v2', crate('large')).pull(V2);
  expect(scene.files()).toEqual({ ...own, ...crate('large'), Kptfile: expect.any(String) });
});

test("force-delete-replace spares a local function's config, and a package made in upstream's folder", async () => {
  const own = { 'setters.yaml': setters({ a: 'b' }), 'sub/Kptfile': kptfile('sub') };
  const source = { strategy: 'force-delete-replace', mutators: [SETTERS_STEP], local: own };
  const scene = await Scene.fetched(under('sub', crate('small')), source);
  await scene.release('v2', under('sub', crate('large'))).pull(V2);
  expect(scene.files()).toMatchObject({ ...own, ...under('sub', crate('large')) });
});

test("force-delete-replace at the root spares the workspace's files", async () => {
  const upstream = new Repository(under('pkg', crate('small'))).commit('v1');
  upstream.write(under('pkg', crate('large'))).commit('v2');
  const Kptfile = unfetched(upstream.root, { strategy: 'force-delete-replace' });
  const workspace = new Repository({ Kptfile, 'nx.json': '{}' });
  await pull(workspace, '.');
  await pull(workspace.commit(), '.', V2);
  expect(workspace.git('status', '--porcelain')).toBe(' M Kptfile\n M crate.yaml');
});

test.each(['resource-merge', 'force-delete-replace'])(
  '%s leaves a nested package at the newer version that it was moved to',
  async (strategy) => {
    const inner = new Repository(under('pkg', crate('small'))).commit('v1');
    inner.write(under('pkg', crate('large'))).commit('v2');
    const scene = await Scene.fetched({ 'inner/Kptfile': unfetched(inner.root) }, { strategy });
    await scene.pull(V2, 'app/inner');
    await scene
      .change({})
      .release('v2', { 'new.yaml': configMap('new') })
      .pull(V2);

    expect(scene.files()).toMatchObject({ 'new.yaml': configMap('new') });
    expect(scene.object('inner/crate.yaml').data.size).toBe('large');
    expect(scene.object('inner/Kptfile').upstreamLock.git.ref).toBe('v2');
  },
);

test('the first fetch keeps local files and values, and adds what upstream has', async () => {
  const local = { ...crate('medium'), 'setters.yaml': setters({ a: 'mine' }), 'notes.md': 'mine' };
  const scene = await Scene.fetched(
    { ...crate('small'), 'setters.yaml': setters({ a: 'a', b: 'b' }), 'notes.md': 'theirs' },
    { local },
  );
  expect(scene.files()).toMatchObject({ ...local, 'setters.yaml': setters({ a: 'mine', b: 'b' }) });
});

test('an alias, a null and a quoted "on" come through', async () => {
  const text = (mine, theirs) => `apiVersion: example.com/v1
kind: Widget
metadata:
  name: w
  labels: &shared
    team: a
  annotations: *shared
spec:
  mine: ${mine}
  theirs: ${theirs}
  nothing: null
  switch: "on"
`;
  const scene = await Scene.fetched({ 'w.yaml': text(1, 1) });
  await scene
    .change({ 'w.yaml': text(2, 1) })
    .release('v2', { 'w.yaml': text(1, 3) })
    .pull(V2);
  expect(scene.read('w.yaml')).toBe(text(2, 3));
});

test('a failed update leaves the old ref beside the old lock', async () => {
  const scene = await Scene.fetched(crate('small'));
  expect(await scene.refusal({ ref: 'missing' })).toContain('no tag, branch or commit "missing"');
  expect(scene.object('Kptfile').upstream.git.ref).toBe('v1');
});

test("a README with local edits gets upstream's changes", async () => {
  const readme = (top, bottom) => ({ 'README.md': `${top}\n\nmiddle\n\n${bottom}\n` });
  const scene = await Scene.fetched(readme('a', 'b'));
  await scene.change(readme('mine', 'b')).release('v2', readme('a', 'theirs')).pull(V2);
  expect(scene.files()).toMatchObject(readme('mine', 'theirs'));

  scene.change({}).release('v3', readme('other', 'theirs'));
  expect(await scene.refusal({ ref: 'v3' })).toContain('README.md:1: conflict in these lines');
});

test('18 fetches at once share one mirror', async () => {
  const upstream = new Repository();
  const refs = ['v1', 'v2', 'v3'];
  for (const ref of refs) upstream.write(under('pkg', crate(ref))).commit(ref);
  const wanted = Array.from({ length: 18 }, (_, index) => [`app${index}`, refs[index % 3]]);
  const workspace = new Repository(
    Object.fromEntries(
      wanted.map(([app, ref]) => [`${app}/Kptfile`, unfetched(upstream.root, { ref })]),
    ),
  );
  await Promise.all(wanted.map(([app]) => pull(workspace, app)));
  for (const [app, ref] of wanted) expect(workspace.read(`${app}/crate.yaml`)).toContain(ref);
});

test('fast-forward takes an added project.json, and refuses a real edit', async () => {
  const scene = await Scene.fetched(crate('small'), { strategy: 'fast-forward' });
  await scene.change({ 'project.json': '{}' }).release('v2', crate('large')).pull(V2);
  expect(scene.files()).toMatchObject({ ...crate('large'), 'project.json': '{}' });

  scene.change(crate('large', { mine: 'x' })).release('v3', crate('huge'));
  expect(await scene.refusal({ ref: 'v3' })).toMatch(/fast-forward[^]*app\/crate\.yaml/);
});

test('a v1alpha1 upstream can be fetched', async () => {
  const Kptfile =
    'apiVersion: kpt.dev/v1alpha1\nkind: Kptfile\nmetadata:\n  name: old\nopenAPI: {}\n';
  const scene = await Scene.fetched({ Kptfile, 'sub/Kptfile': Kptfile, ...crate('small') });
  expect(scene.files()).toMatchObject({ 'sub/Kptfile': Kptfile, ...crate('small') });
  expect(scene.object('Kptfile').apiVersion).toBe('kpt.dev/v1');
});
