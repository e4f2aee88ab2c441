import { configMap, kptPackage } from '../../../../testing/fixtures.ts';
import { Repository, parseObjects } from '../../../../testing/repository.ts';
import { localSourceFor } from '../package/local-upstream.ts';
import { planFirstPull } from './first-pull.ts';
import { contentsOf, pull, unfetched, withoutPrograms } from './testing/setup.ts';

const SETTINGS = `apiVersion: v1
kind: ConfigMap
metadata:
  name: web # kpt-set: \${name}
data:
  version: v1
`;
const UPDATE = { update: true };

const blueprint = () =>
  new Repository(
    kptPackage('libs/web', { 'settings.yaml': SETTINGS }, { values: { name: 'web' } }),
  );

/** Makes `apps/shop` from the blueprint, with a value of its own. */
async function instantiate(workspace) {
  const source = localSourceFor(workspace.root, 'libs/web');
  const { files } = await planFirstPull(workspace.root, 'apps/shop', source);
  for (const [path, { content }] of files) workspace.write({ [`apps/shop/${path}`]: content });
  return workspace
    .edit('apps/shop/setters.yaml', 'name: web', 'name: shop')
    .edit('apps/shop/settings.yaml', 'name: web', 'name: shop');
}

const release = (workspace, version) =>
  workspace.write({
    'libs/web/settings.yaml': SETTINGS.replace('version: v1', `version: ${version}`),
  });

async function expectUpdate(workspace, version, options) {
  await pull(workspace, 'apps/shop', { ...UPDATE, ...options });
  expect(parseObjects(workspace.read('apps/shop/settings.yaml'))).toMatchObject([
    { metadata: { name: 'shop' }, data: { version } },
  ]);
}

function cloneOf(origin, ...flags) {
  const clone = new Repository().write({ '.git': null });
  clone.git('clone', '--quiet', ...flags, `file://${origin.root}`, '.');
  return clone;
}

test('an instance has its own name and a lock, and making it writes no file', async () => {
  const workspace = blueprint().commit();
  const source = localSourceFor(workspace.root, 'libs/web');
  const { files } = await planFirstPull(workspace.root, 'apps/shop', source);
  expect([...files.keys()].sort()).toEqual(['Kptfile', 'setters.yaml', 'settings.yaml']);
  expect(parseObjects(String(files.get('Kptfile').content))[0]).toMatchObject({
    metadata: { name: 'shop' },
    upstreamLock: { git: { ...source, commit: workspace.git('rev-parse', 'HEAD') } },
  });
  expect(workspace.git('status', '--porcelain', '--ignored')).toBe('');
});

test('edits reach an instance in a repository with no commit, and nothing is staged', async () => {
  const workspace = await instantiate(blueprint());
  await expectUpdate(release(workspace, 'v2'), 'v2');
  workspace.git('gc', '--quiet', '--prune=now');
  await expectUpdate(release(workspace, 'v3'), 'v3');
  expect(workspace.git('ls-files')).toBe('');
});

test('what was pulled before it was committed can be updated in another clone', async () => {
  const workspace = (await instantiate(blueprint())).commit();
  const clone = cloneOf(release(workspace, 'v2').commit());
  await expectUpdate(clone, 'v2');
});

test('what the blueprint removes goes, though a setter had filled it in', async () => {
  const workspace = await instantiate(blueprint());
  await pull(workspace.write({ 'libs/web/settings.yaml': null }), 'apps/shop', UPDATE);
  expect(Object.keys(contentsOf(workspace, 'apps/shop'))).toEqual(['Kptfile', 'setters.yaml']);
});

test('only --update follows the blueprint, and --check tells when to', async () => {
  const workspace = release(await instantiate(blueprint().commit()), 'v2');
  expect(await withoutPrograms(() => pull(workspace, 'apps/shop'))).toBe('');
  expect(await pull(workspace, 'apps/shop', { check: true })).toContain('Pull with --update');
});

test('a commit that leaves the blueprint alone leaves the lock alone', async () => {
  const workspace = (await instantiate(blueprint().commit())).commit();
  expect(await pull(workspace, 'apps/shop', UPDATE)).toContain('is up to date');
  expect(workspace.git('status', '--porcelain')).toBe('');
});

test('a squash merge loses the locked commit, and the update still merges', async () => {
  const workspace = (await instantiate(blueprint().commit())).commit();
  await expectUpdate(release(workspace, 'v2').commit(), 'v2');
  workspace.git('reset', '--soft', 'HEAD~2');
  const clone = cloneOf(release(workspace.commit(), 'v3').commit());
  clone.git('remote', 'remove', 'origin');
  await expectUpdate(clone, 'v3');
});

describe('a shallow clone', () => {
  const shallow = async () => {
    const workspace = (await instantiate(blueprint().commit())).commit();
    return cloneOf(release(workspace, 'v2').commit(), '--depth=1');
  };

  test('gets the locked commit from its remote, and stays shallow', async () => {
    const clone = await shallow();
    await expectUpdate(clone, 'v2');
    expect(clone.git('rev-list', '--count', 'HEAD')).toBe('1');
  });

  test('with no remote needs no git until an update, which says what to do', async () => {
    const clone = await shallow();
    clone.git('remote', 'set-url', 'origin', clone.path('../gone'));
    expect(await withoutPrograms(() => pull(clone, 'apps/shop'))).toBe('');
    await expect(pull(clone, 'apps/shop', UPDATE)).rejects.toThrow(/--unshallow[^]*--prefer/);

    const report = await pull(clone, 'apps/shop', { ...UPDATE, prefer: 'local' });
    expect(report).toContain('conflict in data.version');
  });
});

test('a branch of this repository is read from its commits, and says what it leaves out', async () => {
  const workspace = release(blueprint().commit(), 'v2');
  workspace.write({ 'app/Kptfile': unfetched('.', { directory: '/libs/web', ref: 'main' }) });
  expect(await pull(workspace, 'app')).toContain('libs/web has changes that are not committed');
  expect(workspace.read('app/settings.yaml')).toBe(SETTINGS);
});

test("this repository's own URL is read from the checkout", async () => {
  const workspace = blueprint().commit('v1');
  workspace.git('remote', 'add', 'origin', 'git@example.invalid:team/platform.git');
  const source = unfetched('https://example.invalid/team/platform', { directory: '/libs/web' });
  await pull(workspace.write({ 'app/Kptfile': source }), 'app');
  expect(workspace.read('app/settings.yaml')).toBe(SETTINGS);
});

test('a workspace below the top of its repository finds its blueprint', async () => {
  const repository = new Repository(kptPackage('infra/libs/web', { 'a.yaml': configMap('a') }));
  const root = repository.path('infra');
  const { repo, ...source } = localSourceFor(root, 'libs/web');
  repository.write({ 'infra/app/Kptfile': unfetched(repo, source) });
  await pull({ root }, 'app');
  repository.edit('infra/app/a.yaml', 'name: a', 'name: a # mine').commit();
  await pull(
    { root: repository.edit('infra/libs/web/a.yaml', 'value', 'new').path('infra') },
    'app',
    UPDATE,
  );
  expect(contentsOf(repository, 'infra/app')['a.yaml']).toMatch(/# mine[^]*key: new/);
});
