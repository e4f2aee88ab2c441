import { execaSync } from 'execa';
import { configMap } from '../../../../testing/fixtures.ts';
import { describeWith } from '../../../../testing/programs.ts';
import { Repository, temporaryFolder } from '../../../../testing/repository.ts';
import { Scene, under, unfetched } from './testing/setup.ts';

const V2 = { ref: 'v2' };

describe('a file in Git LFS', () => {
  const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 9\n`;

  test('is skipped and named, and an earlier real copy stays', async () => {
    const scene = await Scene.fetched({ 'a.yaml': configMap('a'), 'old.png': 'real' });
    const report = await scene.release('v2', { 'old.png': POINTER, 'new.png': POINTER }).pull(V2);
    expect(report).toContain('Skipped the Git LFS file new.png.');
    expect(scene.read('old.png')).toBe('real');
    expect(scene.workspace.exists('app/new.png')).toBe(false);
  });

  test('stops the pull when it is a manifest', async () => {
    const scene = new Scene({ 'a.yaml': configMap('a'), 'crds.yaml': POINTER });
    expect(await scene.refusal()).toMatch(/^app\/Kptfile:\d+: .*Git LFS.*crds.yaml/);
  });
});

test('a SHA-256 repository is fetched, restored and updated by a short id', async () => {
  const scene = new Scene({ 'a.yaml': configMap('a') });
  const { upstream } = scene;
  await scene.pull({ dryRun: true });
  // The mirror was made while the repository at this address still used SHA-1.
  upstream.write({ '.git': null }).git('init', '--quiet', '--object-format=sha256');
  upstream.commit('v1');

  await scene.pull();
  expect(scene.object('Kptfile').upstreamLock.git.commit).toMatch(/^[\da-f]{64}$/);
  scene.workspace.write({ 'app/a.yaml': null });
  expect(await scene.pull()).toMatch(/^Restored app/);

  scene.change({}).release('v2', { 'a.yaml': configMap('a', 'moved') });
  await scene.pull({ ref: upstream.git('rev-parse', '--short=12', 'HEAD') });
  expect(scene.read('a.yaml')).toBe(configMap('a', 'moved'));
});

test('a blueprint in a SHA-256 workspace is followed, committed or not', async () => {
  const scene = new Scene({});
  scene.workspace = new Repository().write({ '.git': null });
  scene.workspace.git('init', '--quiet', '--object-format=sha256');
  scene.workspace.write({
    ...under('pkg', { 'a.yaml': configMap('a') }),
    'app/Kptfile': unfetched('.', { ref: 'HEAD' }),
  });
  await scene.pull();
  scene.workspace.write({ 'pkg/a.yaml': configMap('a', 'moved') }).commit();
  await scene.pull({ update: true });
  expect(scene.read('a.yaml')).toBe(configMap('a', 'moved'));
});

describeWith(['sops', 'age-keygen'], 'a file that SOPS encrypted', () => {
  let encrypt;
  beforeAll(() => {
    const cwd = temporaryFolder();
    const recipient = /age1\w+/.exec(execaSync('age-keygen').stdout)[0];
    encrypt = (file, input, ...options) => {
      const args = ['encrypt', '--age', recipient, '--filename-override', file, ...options];
      return execaSync('sops', args, { input, cwd, stripFinalNewline: false }).stdout;
    };
  });

  // Each side changes a different line, so a merge by line or by field would find no conflict.
  const withLineChanged = (text, key) =>
    text.replace(new RegExp(`(${key}\\W+ENC\\S+?data:)`), '$1AAAA');
  test.each([
    [
      'a.yaml',
      configMap('a', 'x', { first: 'a', between: 'b', last: 'c' }),
      ['--encrypted-regex=^data$'],
    ],
    ['a.json', '{"first": "a", "between": "b", "last": "c"}', []],
    ['a.env', 'first=a\nbetween=b\nlast=c\n', []],
  ])('is never a mix of both sides: %s', async (file, plain, options) => {
    const base = encrypt(file, plain, ...options);
    const [local, upstream] = ['first', 'last'].map((key) => withLineChanged(base, key));
    const scene = await Scene.fetched({ [file]: base });
    scene.change({ [file]: local }).release('v2', { [file]: upstream });

    expect(await scene.refusal(V2)).toContain('conflict in the whole file, which is encrypted');
    await scene.pull({ ...V2, prefer: 'upstream' });
    expect(scene.read(file)).toBe(upstream);
  });

  test('takes no plain field from upstream, and counts as unedited with other line endings', async () => {
    const plain = (data) => configMap('a', 'x', data);
    const [old, updated, own] = ['old', 'new', 'own'].map((key) =>
      encrypt('a.yaml', plain({ key })),
    );
    const scene = await Scene.fetched({ 'theirs.yaml': old, 'ours.yaml': plain({ key: '' }) });
    scene.change({ 'theirs.yaml': old.replaceAll('\n', '\r\n'), 'ours.yaml': own });
    scene.release('v2', { 'theirs.yaml': updated, 'ours.yaml': plain({ key: '', added: '' }) });

    expect(await scene.refusal(V2)).toMatch(/^app\/ours.yaml: conflict[^]*1 conflict/);
    await scene.pull({ ...V2, prefer: 'local' });
    expect(scene.files()).toMatchObject({ 'theirs.yaml': updated, 'ours.yaml': own });
  });
});
