import { configMap, kptfile } from '../../../../testing/fixtures.ts';
import { Repository } from '../../../../testing/repository.ts';
import { Scene, deployment, under, unfetched } from './testing/setup.ts';

const web = (fields) => ({ 'web.yaml': deployment(fields) });
const V2 = { ref: 'v2' };

test('editing the ref in the Kptfile asks for an update, and its comments stay', async () => {
  const scene = (await Scene.fetched(web())).release('v2', web({ image: 'web:2' }));
  scene.workspace.edit('app/Kptfile', 'ref: v1', 'ref: v2 # reviewed');
  expect(await scene.pull()).toMatch(/^Updated app from v1 \(\w+\) to v2/);
  expect(scene.files()).toMatchObject(web({ image: 'web:2' }));
  expect(scene.read('Kptfile')).toContain('ref: v2 # reviewed');
});

test('a ref that looks like a number is written as text', async () => {
  const scene = (await Scene.fetched(web())).release('1.10', {});
  await scene.pull({ ref: '1.10' });
  expect(scene.object('Kptfile').upstream.git.ref).toBe('1.10');
});

test('--dry-run lists the files and changes none', async () => {
  const scene = await Scene.fetched({ ...web(), 'old.md': '' });
  scene.release('v2', { ...web({ replicas: 2 }), 'old.md': null, 'new.md': 'new' });
  expect(await scene.pull({ ...V2, dryRun: true })).toMatch(
    /^Would update app[^]*added +app\/new.md\n +removed app\/old.md\n +changed app\/web.yaml/,
  );
  expect(scene.workspace.git('status', '--porcelain')).toBe('');
});

test('uncommitted work that the update does not touch stays, and stops nothing', async () => {
  const scene = await Scene.fetched({ ...web(), 'a.yaml': configMap('a') });
  const work = { 'a.yaml': configMap('a', 'mine'), 'untracked.md': 'mine' };
  scene.release('v2', web({ replicas: 2 })).workspace.write(under('app', work));
  await scene.pull(V2);
  expect(scene.files()).toMatchObject({ ...work, ...web({ replicas: 2 }) });
});

test('an untracked file is not overwritten by one that upstream adds', async () => {
  const scene = (await Scene.fetched(web())).release('v2', { 'notes.md': 'theirs' });
  scene.workspace.write({ 'app/notes.md': 'mine' });
  expect(await scene.refusal({ ...V2, prefer: 'upstream' })).toContain('uncommitted work');
});

test("upstream's pipeline changes reach the Kptfile, and local functions stay", async () => {
  const labels = (tag) => ({ image: `gcr.io/kpt-fn/set-labels:${tag}`, configMap: { a: 'b' } });
  const own = { image: 'gcr.io/kpt-fn/set-namespace:v0.4.1', configMap: { namespace: 'mine' } };
  const files = (tag) => ({ ...web(), Kptfile: kptfile('theirs', { mutators: [labels(tag)] }) });
  const scene = await Scene.fetched(files('v0.1.5'), { mutators: [own] });
  await scene.release('v2', files('v0.2.0')).pull(V2);
  expect(scene.object('Kptfile').pipeline.mutators).toEqual([labels('v0.2.0'), own]);
});

test('a nested package moves with the ref that upstream gives it, keeping local edits', async () => {
  const inner = new Repository(under('pkg', web())).commit('v1');
  inner.write(under('pkg', web({ image: 'web:2' }))).commit('v2');
  const scene = await Scene.fetched({ 'inner/Kptfile': unfetched(inner.root) });
  scene.change(under('inner', web({ replicas: 5 })));
  await scene.release('v2', { 'inner/Kptfile': unfetched(inner.root, V2) }).pull(V2);
  expect(scene.files()).toMatchObject(under('inner', web({ replicas: 5, image: 'web:2' })));
});

test('a nested package that was moved ahead merges again once upstream has caught up', async () => {
  const inner = new Repository(under('pkg', web())).commit('v1').commit('v2');
  const scene = await Scene.fetched({ 'inner/Kptfile': unfetched(inner.root) });
  await scene.pull(V2, 'app/inner');
  const added = { 'inner/added.yaml': configMap('added') };
  scene.change({}).release('v2', { 'inner/Kptfile': unfetched(inner.root, V2), ...added });
  await scene.pull(V2);
  expect(scene.files()).toMatchObject({ ...added, ...under('inner', web()) });
});

test('a subpackage that upstream removes goes, unless it has local edits', async () => {
  const sub = (name) => under(name, { Kptfile: kptfile(name), ...web() });
  const scene = await Scene.fetched({ ...web(), ...sub('plain'), ...sub('edited') });
  scene.change(under('edited', web({ replicas: 5 }))).release('v2', { plain: null, edited: null });
  expect(await scene.pull(V2)).toContain('Upstream removed app/edited. It has local edits');
  expect(scene.workspace.exists('app/plain')).toBe(false);
  expect(scene.object('edited/web.yaml').spec.replicas).toBe(5);
});

test('a nested remote package that upstream removes stays, with a word', async () => {
  const inner = new Repository(under('pkg', web())).commit('v1');
  const scene = await Scene.fetched({ ...web(), 'inner/Kptfile': unfetched(inner.root) });
  expect(await scene.release('v2', { inner: null }).pull(V2)).toContain(
    'Upstream removed app/inner.',
  );
  expect(scene.files()).toMatchObject(under('inner', web()));
});

test('a package can move to a fork', async () => {
  const scene = (await Scene.fetched(web())).change(web({ replicas: 5 }));
  const fork = new Repository(under('pkg', web({ image: 'web:2' }))).commit('v1');
  scene.workspace.edit('app/Kptfile', scene.upstream.root, fork.root);
  await scene.pull();
  expect(scene.files()).toMatchObject(web({ replicas: 5, image: 'web:2' }));
});

test('a file can become a folder, and a folder a file', async () => {
  const scene = await Scene.fetched({ a: 'file', 'b/c': 'file' });
  await scene.release('v2', { a: null, b: null, 'a/c': 'moved' }).release('v3', { b: 'moved' });
  await scene.pull({ ref: 'v3' });
  expect(scene.files()).toEqual({ 'a/c': 'moved', b: 'moved', Kptfile: expect.any(String) });
});

test("copy-merge takes upstream's files whole, and keeps those that were added here", async () => {
  const files = { ...web(), 'same.md': 'same', 'deleted.md': 'back', 'old.md': 'old' };
  const scene = await Scene.fetched(files, { strategy: 'copy-merge' });
  scene.change({ ...web({ replicas: 5 }), 'same.md': 'mine', 'deleted.md': null, 'own.md': 'own' });
  scene.release('v2', { ...web({ image: 'web:2' }), 'old.md': null });

  expect(await scene.pull(V2)).toContain('copy-merge discards the local changes to app/web.yaml');
  expect(scene.files()).toEqual({
    ...web({ image: 'web:2' }),
    'same.md': 'same',
    'deleted.md': 'back',
    'own.md': 'own',
    Kptfile: expect.stringContaining('updateStrategy: copy-merge'),
  });
});

test('copy-merge does not discard uncommitted work', async () => {
  const scene = await Scene.fetched(web(), { strategy: 'copy-merge' });
  scene.release('v2', {}).workspace.write(under('app', web({ replicas: 5 })));
  expect(await scene.refusal(V2)).toContain('uncommitted work');
});

test('replacing a package keeps the local config that a step names by reference', async () => {
  const configRef = { kind: 'ConfigMap', name: 'labels' };
  const scene = await Scene.fetched(web(), {
    strategy: 'force-delete-replace',
    mutators: [{ image: 'set-labels:v0.2.0', configRef }],
  });
  scene.change({ 'labels.yaml': configMap('labels'), 'other.yaml': configMap('other') });
  await scene.release('v2', {}).pull(V2);
  expect(Object.keys(scene.files()).sort()).toEqual(['Kptfile', 'labels.yaml', 'web.yaml']);
});

describe('a package with a generic lock', () => {
  const LOCK = 'upstreamLock:\n  type: generic\n  generic: {storeID: DB, resourceID: a}\n';

  test('needs no pull, and is passed over by --update', async () => {
    const Kptfile = kptfile('app', { upstream: { type: 'generic' } }) + LOCK;
    const scene = new Scene(web(), { local: { Kptfile, ...web() } });
    expect(await scene.pull()).toBe('');
    expect(await scene.pull({ update: true })).toContain('did not come from git');
    expect(await scene.refusal(V2)).toContain('type "generic" cannot be pulled');
  });

  test('gets a git lock when it is updated from git', async () => {
    const scene = new Scene(web(), { local: web() });
    scene.change({ Kptfile: scene.read('Kptfile') + LOCK });
    expect(await scene.pull()).toBe('');
    await scene.pull({ update: true });
    expect(scene.object('Kptfile').upstreamLock).toEqual({ type: 'git', git: expect.any(Object) });
  });
});
