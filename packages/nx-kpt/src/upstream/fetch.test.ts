import { chmodSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { SETTERS_STEP, configMap, kptfile, setters } from '../../../../testing/fixtures.ts';
import { Repository, temporaryFolder } from '../../../../testing/repository.ts';
import { Scene, contentsOf, pull, under, unfetched, withoutPrograms } from './testing/setup.ts';

const version = (number) => ({ 'a.yaml': configMap('a', undefined, { version: `v${number}` }) });
const lockOf = (scene) => scene.object('Kptfile').upstreamLock.git;

describe('a first fetch', () => {
  test('copies every byte, keeps the local name, and writes the lock', async () => {
    const files = {
      'a.yaml': `\uFEFF# banner\n\n---\n${configMap('a')}`.replaceAll('\n', '\r\n'),
      'docs/é ü.md': 'text',
      'run.sh': 'true\n',
    };
    const scene = new Scene({ ...files, Kptfile: kptfile('theirs', { mutators: [SETTERS_STEP] }) });
    chmodSync(scene.upstream.path('pkg/run.sh'), 0o755);
    scene.upstream.commit().git('tag', '--force', '--annotate', '--message=v1', 'v1');

    expect(await scene.pull()).toMatch(/^Fetched app from .* at v1/);
    expect(scene.files()).toEqual({ ...files, Kptfile: expect.any(String) });
    expect(statSync(scene.workspace.path('app/run.sh')).mode & 0o100).toBeTruthy();
    expect(scene.object('Kptfile')).toMatchObject({
      metadata: { name: 'app' },
      pipeline: { mutators: [SETTERS_STEP] },
      upstreamLock: { type: 'git', git: { commit: scene.upstream.git('rev-parse', 'HEAD') } },
    });
  });

  test('runs local functions after those of upstream, and a shared one once', async () => {
    const own = { image: 'gcr.io/kpt-fn/set-labels:v0.2.0', configMap: { team: 'a' } };
    const theirs = { image: 'gcr.io/kpt-fn/set-namespace:v0.4.1', configMap: { namespace: 'b' } };
    const scene = await Scene.fetched(
      { Kptfile: kptfile('theirs', { mutators: [SETTERS_STEP, theirs] }), ...version(1) },
      { mutators: [SETTERS_STEP, own] },
    );
    expect(scene.object('Kptfile').pipeline.mutators).toEqual([SETTERS_STEP, theirs, own]);
  });

  test("leaves out upstream's project files and inventories", async () => {
    const own = { 'project.json': '{}', 'resourcegroup.yaml': configMap('inventory') };
    const scene = new Scene({ ...own, ...under('sub', { ...own, Kptfile: kptfile('sub') }) });
    expect(await scene.pull()).toContain('Skipped the inventory sub/resourcegroup.yaml.');
    expect(Object.keys(scene.files())).toEqual(['Kptfile', 'sub/Kptfile']);
  });

  test('succeeds past symbolic links, and names each', async () => {
    const scene = new Scene(version(1), { ref: 'v2' });
    scene.upstream.write({ 'sibling/b.yaml': configMap('b') });
    symlinkSync('../sibling', scene.upstream.path('pkg/folder'));
    symlinkSync('../sibling/b.yaml', scene.upstream.path('pkg/file.yaml'));
    scene.release('v2', {});

    const report = await scene.pull();
    expect(report).toContain('Skipped the symbolic link folder.');
    expect(report).toContain('Skipped the symbolic link file.yaml.');
    expect(Object.keys(scene.files())).toEqual(['Kptfile', 'a.yaml']);
  });

  test('brings the remote packages inside it, at any depth', async () => {
    const deepest = new Repository(under('pkg', version(3))).commit('v1');
    const inner = new Repository(under('pkg', { 'deep/Kptfile': unfetched(deepest.root) }));
    const scene = await Scene.fetched({ 'inner/Kptfile': unfetched(inner.commit('v1').root) });
    expect(scene.read('inner/deep/a.yaml')).toContain('v3');
    expect(await withoutPrograms(() => scene.pull())).toBe('');
  });

  test('refuses a package that contains itself', async () => {
    const scene = new Scene({}, { ref: 'v2' });
    scene.release('v2', { 'again/Kptfile': unfetched(scene.upstream.root, { ref: 'v2' }) });
    expect(await scene.refusal()).toContain('would never end');
  });
});

describe('a ref', () => {
  const upstream = new Repository(under('pkg', version(1))).commit('v1');
  const first = upstream.git('rev-parse', 'HEAD');
  upstream.write(under('pkg', version(2))).commit('pkg/v7');
  upstream.write(under('pkg', version(3))).commit('v7');
  upstream.write(under('pkg', version(4))).commit();

  test.each([
    ['a branch', 'main', 'v4'],
    ['the default branch', 'HEAD', 'v4'],
    ['a commit', first, 'v1'],
    ['a short commit', first.slice(0, 8), 'v1'],
    ["a tag of the directory, which comes before the repository's", 'v7', 'v2'],
  ])('can be %s', async (_kind, ref, expected) => {
    const workspace = new Repository({ 'app/Kptfile': unfetched(upstream.root, { ref }) });
    await pull(workspace, 'app');
    expect(workspace.read('app/a.yaml')).toContain(`version: ${expected}`);
    expect(await withoutPrograms(() => pull(workspace, 'app'))).toBe('');
  });

  test('that is a branch moves only with --update', async () => {
    const scene = await Scene.fetched(version(1), { ref: 'main' });
    scene.release('v2', version(2));
    expect(await scene.pull()).toBe('');
    await scene.pull({ update: true });
    expect(scene.read('a.yaml')).toContain('v2');
    expect(lockOf(scene).commit).toBe(scene.upstream.git('rev-parse', 'main'));
  });
});

describe('content that git ignores', () => {
  const ignored = async () => {
    const scene = new Scene(version(1), { ref: 'main' });
    scene.workspace.write({ '.gitignore': '/app/*\n!/app/Kptfile\n' });
    await scene.pull();
    scene.workspace.commit();
    return scene.release('v2', version(2));
  };

  test('is restored at the locked commit, though the branch has moved', async () => {
    const scene = await ignored();
    scene.workspace.git('clean', '-fdxq');
    expect(await scene.pull()).toMatch(/^Restored app/);
    expect(scene.read('a.yaml')).toContain('v1');
    expect(scene.workspace.git('status', '--porcelain')).toBe('');
  });

  test('is restored from the mirror when the repository is out of reach', async () => {
    const scene = await ignored();
    scene.upstream.write({ '.git': null });
    scene.workspace.git('clean', '-fdxq');
    await scene.pull();
    expect(scene.read('a.yaml')).toContain('v1');
  });

  test('follows the lock when a checkout changes it', async () => {
    const scene = await ignored();
    await scene.pull({ update: true });
    scene.workspace.git('checkout', 'app/Kptfile');
    await scene.pull();
    expect(scene.read('a.yaml')).toContain('v1');
    expect(await withoutPrograms(() => scene.pull())).toBe('');
  });

  test.each([
    ['a rule lets through', (workspace) => workspace.write({ 'app/.gitignore': '!mine.yaml' })],
    ['was added by force', (workspace) => workspace.git('add', '--force', 'app/mine.yaml')],
  ])('is restored beside a committed manifest that %s', async (_how, add) => {
    const scene = await ignored();
    add(scene.workspace.write({ 'app/mine.yaml': configMap('mine') }));
    scene.workspace.commit().git('clean', '-fdxq');
    const clone = new Repository();
    clone.git('pull', '--quiet', scene.workspace.root);

    for (const workspace of [scene.workspace, clone]) {
      expect(await pull(workspace, 'app')).toMatch(/^Restored app/);
      expect(workspace.read('app/a.yaml')).toContain('v1');
      expect(await withoutPrograms(() => pull(workspace, 'app'))).toBe('');
    }
  });

  test('follows the lock though it was ignored only after the fetch, and .nx is gone', async () => {
    const scene = await Scene.fetched(version(1), { ref: 'main' });
    const first = lockOf(scene).commit;
    scene.workspace.write({ '.gitignore': '/app/*\n!/app/Kptfile\n' });
    scene.workspace.git('rm', '--cached', 'app/a.yaml');
    expect(await scene.pull()).toBe('');

    const second = scene.release('v2', version(2)).upstream.git('rev-parse', 'HEAD');
    scene.workspace.edit('app/Kptfile', first, second).write({ '.nx': null }).commit();
    await scene.pull();
    expect(scene.read('a.yaml')).toContain('v2');
  });

  test('is not confused with a package that was committed in spite of a rule', async () => {
    const others = { 'b.yaml': configMap('b'), 'c.yaml': configMap('c') };
    const scene = await Scene.fetched({ ...version(1), ...others });
    await scene.change({ '.gitignore': '*.yaml', 'a.yaml': null }).pull();
    expect(scene.workspace.exists('app/a.yaml')).toBe(false);
    expect(await withoutPrograms(() => scene.pull())).toBe('');
  });

  test('is updated with the remote package inside it', async () => {
    const inner = new Repository(under('pkg', version(1))).commit('v1');
    inner.write(under('pkg', version(2))).commit('v2');
    const scene = new Scene({ ...version(1), 'inner/Kptfile': unfetched(inner.root) });
    scene.workspace.write({ '.gitignore': '/app/*\n!/app/Kptfile\n' });
    await scene.pull();
    scene.change({}).release('v2', { 'inner/Kptfile': unfetched(inner.root, { ref: 'v2' }) });

    await scene.pull({ ref: 'v2' });
    expect(scene.read('inner/a.yaml')).toContain('v2');
    scene.workspace.git('checkout', 'app/Kptfile');
    await scene.pull();
    expect(scene.read('inner/a.yaml')).toContain('v1');
  });

  test('is restored after it was taken out of git', async () => {
    const scene = await Scene.fetched(version(1));
    await scene.change({ '.gitignore': '*.yaml' }).pull();
    scene.workspace.git('rm', '--quiet', 'app/a.yaml');
    expect(await scene.change({}).pull()).toMatch(/^Restored app/);
  });

  test('counts as uncommitted once it is edited', async () => {
    const scene = await ignored();
    scene.workspace.edit('app/a.yaml', 'data:', 'data:\n  mine: x');
    expect(await scene.refusal({ update: true })).toContain('uncommitted work in:\n  app/a.yaml');
  });

  test('is not confused with a committed package that has one ignored file', async () => {
    const scene = await Scene.fetched(version(1), {
      local: { '.gitignore': '*.log', 'x.log': '' },
    });
    await scene.release('v2', version(2)).pull({ ref: 'v2' });
    scene.workspace.git('checkout', 'app');
    expect(await withoutPrograms(() => scene.pull())).toBe('');
  });

  test('is not confused with a package that a commit emptied', async () => {
    const scene = await Scene.fetched({ ...version(1), 'setters.yaml': setters({ a: 'b' }) });
    await scene.change({ 'a.yaml': null }).pull();
    expect(Object.keys(scene.files())).toEqual(['Kptfile', 'setters.yaml']);
    expect(await withoutPrograms(() => scene.pull())).toBe('');
  });
});

describe('bad input changes nothing, and names the line', () => {
  test.each([
    [{ ref: 'v11' }, /Kptfile:12: .* no tag, branch or commit "v11"\.\nDid you mean "v1"/],
    [{ ref: '--force' }, /Kptfile:12: .* starts with "-"/],
    [{ directory: '/nope' }, /Kptfile:11: .* has no folder \/nope at v1/],
    [{ directory: '/pkg/a.yaml' }, /Kptfile:11: .* has no folder/],
    [{ directory: '../../outside' }, /Kptfile:11: .* outside the repository/],
    [{ strategy: 'resource-merj' }, /Kptfile:13: [^]*Did you mean "resource-merge"/],
  ])('%j', async (source, message) => {
    expect(await new Scene(version(1), source).refusal()).toMatch(message);
  });

  test('a repository that cannot be reached', async () => {
    const scene = new Scene({}, { local: { Kptfile: unfetched(`${temporaryFolder()}/gone`) } });
    expect(await scene.refusal()).toMatch(/^app\/Kptfile:10: git could not read[^]*git ls-remote/);
  });

  test('a local link where upstream has a folder', async () => {
    const scene = new Scene(under('sub', version(1)));
    const outside = temporaryFolder();
    symlinkSync(outside, scene.workspace.path('app/sub'));
    expect(await scene.refusal()).toContain('app/sub: this is a symbolic link');
    expect(readdirSync(outside)).toEqual([]);
  });

  test('a directory that is a link', async () => {
    const scene = new Scene(version(1), { directory: '/link', ref: 'v2' });
    symlinkSync('pkg', scene.upstream.path('link'));
    expect(await scene.release('v2', {}).refusal()).toContain('A symbolic link is not followed');
  });

  test('an address with a password, which is not shown', async () => {
    // The tests allow git only the file protocol, so it refuses before it connects.
    const Kptfile = unfetched('https://me:hunter2@example.invalid/repo');
    const message = await new Scene({}, { local: { Kptfile } }).refusal();
    expect(message).toContain('git could not read the repository https://example.invalid/repo');
    expect(message).not.toContain('hunter2');
  });

  test('a nested package that cannot be fetched', async () => {
    const scene = new Scene({ ...version(1), 'sub/Kptfile': unfetched(`${temporaryFolder()}/x`) });
    expect(await scene.refusal()).toContain('app/sub/Kptfile:10');
    expect(Object.keys(contentsOf(scene.workspace, 'app'))).toEqual(['Kptfile']);
  });
});

describe('--check', () => {
  test('names the highest release of the same series, and changes nothing', async () => {
    const scene = await Scene.fetched(version(1));
    expect(await scene.pull({ check: true })).toContain('app is up to date at v1');
    for (const tag of ['v1.9', 'v1.10', 'v2.0.0-rc.1', 'other/v9']) scene.release(tag, version(2));
    expect(await scene.pull({ check: true })).toContain('v1.10 is newer. Pull with --ref=v1.10.');
    expect(scene.workspace.git('status', '--porcelain')).toBe('');
  });

  test('says whether a newer commit changes the package', async () => {
    const scene = await Scene.fetched(version(1), { ref: 'main' });
    scene.upstream.write({ other: '' }).commit();
    expect(await scene.pull({ check: true })).toContain('changes nothing in this package');
    scene.release('v2', version(2));
    expect(await scene.pull({ check: true })).toMatch(/newer commit, \w{7}\. Pull with --update/);
  });
});
