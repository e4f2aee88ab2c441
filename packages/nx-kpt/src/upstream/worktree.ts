import { posix } from 'node:path';
import type { GitSource } from '../package/kptfile.ts';
import { type Files, filterFiles, isContent } from './files.ts';
import { pathInRepository } from './git/refs.ts';
import type { Git } from './git/run.ts';
import { hasUncommittedEdits } from './git/snapshot.ts';
import { findTree } from './git/tree.ts';
import { ignoredContentOf } from './ignored.ts';
import { followsFolder } from './source.ts';
import type { Version } from './upstreams.ts';

// These run git outside the package, whose fetched files could pose as a repository and its config.

/** The files of the locked version that a clone has yet to restore, without those that a user deleted. */
export async function missingFiles(
  git: Git,
  directory: string,
  { base, local }: Record<'base' | 'local', Files>,
): Promise<Files> {
  const absent = filterFiles(base, (path) => !local.has(path));
  if (absent.size === 0) return absent;
  const ignored = await ignoredContentOf(git, directory, base.keys());
  const isMissing =
    ignored.length > 0
      ? ignored.every((path) => absent.has(path))
      : ![...local.keys()].some(isContent) && !(await wasEmptied(git, directory, base));
  return isMissing ? absent : new Map();
}

/** Whether a package has no content because a commit deleted the last of these files. */
async function wasEmptied(git: Git, directory: string, files: Files): Promise<boolean> {
  const log = ['log', '--diff-filter=D', '--no-renames', '--format=', '--relative'];
  const deleted = await listFiles(git, directory, log);
  return (
    deleted.some((path) => files.has(path) && isContent(path)) &&
    !(await listFiles(git, directory, LIST_HEAD)).some(isContent)
  );
}

/** The files of a package that are as they were last committed. Outside a repository, none. */
export async function committedFiles(git: Git, directory: string): Promise<Set<string>> {
  const [all, changed] = await Promise.all([
    listFiles(git, directory, LIST_HEAD),
    listFiles(git, directory, ['diff', '--no-renames', '--relative']),
  ]);
  const committed = new Set(all);
  for (const path of changed) committed.delete(path);
  return committed;
}

/** A note for an upstream that is a branch of this repository, if the folder on disk differs from it. */
export async function describeUnpulledEdits(
  version: Version,
  source: GitSource,
): Promise<string[]> {
  const { git, isLocal } = version.repository;
  const isBranch = !version.isTag && !version.commit.startsWith(version.ref);
  if (!isLocal || !isBranch || followsFolder(source)) return [];
  const path = pathInRepository(source.directory);
  const [isEdited, checkedOut] = await Promise.all([
    hasUncommittedEdits(git, path),
    findTree(git, 'HEAD', path),
  ]);
  if (!isEdited && checkedOut === version.tree) return [];
  return [
    `${path} has changes that are not committed to ${version.ref}, and so are not pulled. ` +
      'To follow the folder as it is on disk, set "repo: ." and "ref: HEAD".',
  ];
}

const LIST_HEAD = ['ls-tree', '-r'];

/** The files in a package that a git command names for HEAD, by path from the package. */
async function listFiles(
  git: Git,
  directory: string,
  command: readonly string[],
): Promise<string[]> {
  const args = ['--literal-pathspecs', ...command, '--name-only', '-z', 'HEAD', '--', directory];
  const names = (await git.ask(args))?.split('\0') ?? [];
  return names.filter(Boolean).map((name) => posix.relative(directory, name));
}
