import { Repository } from '../../../../../../testing/repository.ts';
import { Git } from '../../../upstream/git/run.ts';
import { remoteIdentity, repositoryOf } from './remotes.ts';

const UNCACHEABLE = { uncacheable: expect.any(String) };

test('a remote base is pinned by a commit or a tag, whatever its branch or folder is called', async () => {
  const remote = new Repository({ 'v1.2.3/base/kustomization.yaml': '' }).commit('v1.0.0');
  for (const branch of ['release/1.2.3', 'v2.0.0']) remote.git('branch', branch);
  const identityOf = (query) =>
    remoteIdentity(new Git(remote.root, remote.env), `file://${remote.root}//v1.2.3/base${query}`);

  for (const query of ['', '?ref=main', '?ref=release/1.2.3', '?ref=v2.0.0', '?version=v2.0.0'])
    expect(await identityOf(query)).toEqual(UNCACHEABLE);
  const commit = remote.git('rev-parse', 'HEAD');
  expect(await identityOf(`?timeout=9&ref=${commit}`)).toContain(commit);
  expect(await identityOf('?ref=v1.0.0')).toContain(commit);

  remote.commit().git('tag', '--force', 'v1.0.0');
  expect(await identityOf('?ref=v1.0.0')).toContain(remote.git('rev-parse', 'HEAD'));
});

test('a remote file is pinned only by a commit in its path', async () => {
  const identityOf = (ref) =>
    remoteIdentity(new Git('.'), `http://127.0.0.1:1/org/repo/${ref}/all.yaml`);
  expect(await identityOf('v1.2.3')).toEqual(UNCACHEABLE);
  expect(await identityOf('a'.repeat(40))).toEqual(expect.any(String));
});

test.each([
  ['github.com/org/repo/config/default', 'https://github.com/org/repo'],
  ['https://example.com/org/repo/config', 'https://example.com/org/repo'],
  ['git::https://example.com/a/b/repo//config', 'https://example.com/a/b/repo'],
  ['ssh://git@example.com/a/b/repo.git/config', 'ssh://git@example.com/a/b/repo.git'],
  ['git@example.com:org/repo/config', 'git@example.com:org/repo'],
  ['https://example.com/org/project/_git/repo/config', 'https://example.com/org/project/_git/repo'],
  ['file:///srv/git/repo', 'file:///srv/git/repo'],
])('%s is in the repository %s', (address, repository) => {
  expect(repositoryOf(address)).toBe(repository);
});
