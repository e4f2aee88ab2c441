import { posix } from 'node:path';
import type { GitSource } from '../package/kptfile.ts';
import { type Files, filterFiles, isContent } from './files.ts';
import { pathInRepository } from './git/refs.ts';
import { askGit } from './git/run.ts';
import { hasUncommittedEdits } from './git/snapshot.ts';
import { findTree } from './git/tree.ts';
import { leftOutOf } from './ignored.ts';
import { followsFolder } from './source.ts';
import type { Version } from './upstreams.ts';

// Git never runs inside a package, whose fetched files could pose as a repository and its config.

/** The files of the locked version that a clone has yet to restore. One that was deleted is not. */
export async function missingFiles(
  root: string,
  directory: string,
  { base, local }: Record<'base' | 'local', Files>,
): Promise<Files> {
  const absent = filterFiles(base, (path) => !local.has(path));
  if (absent.size === 0) return absent;
  const leftOut = await leftOutOf(root, directory, base.keys());
  const isMissing =
    leftOut.length > 0
      ? leftOut.every((path) => absent.has(path))
      : ![...local.keys()].some(isContent) && !(await wasEmptied(root, directory, base));
  return isMissing ? absent : new Map();
}

/** Whether a package has no content because a commit deleted the last of these files. */
async function wasEmptied(root: string, directory: string, files: Files): Promise<boolean> {
  const log = ['log', '--diff-filter=D', '--no-renames', '--format=', '--relative'];
  const deleted = await listFiles(root, directory, log);
  return (
    deleted.some((path) => files.has(path) && isContent(path)) &&
    !(await listFiles(root, directory, LIST_HEAD)).some(isContent)
  );
}

/** The files of a package that are as they were last committed. Outside a repository, none. */
export async function committedFiles(root: string, directory: string): Promise<Set<string>> {
  const [all, changed] = await Promise.all([
    listFiles(root, directory, LIST_HEAD),
    listFiles(root, directory, ['diff', '--no-renames', '--relative']),
  ]);
  const committed = new Set(all);
  for (const path of changed) committed.delete(path);
  return committed;
}

/** Says so where an upstream in this repository is a branch that differs from what is on disk. */
export async function unseenEdits(version: Version, source: GitSource): Promise<string[]> {
  const { folder, isLocal } = version.repository;
  const isBranch = !version.isTag && !version.commit.startsWith(version.ref);
  if (!isLocal || !isBranch || followsFolder(source)) return [];
  const path = pathInRepository(source.directory);
  const [isEdited, checkedOut] = await Promise.all([
    hasUncommittedEdits(folder, path),
    findTree(folder, 'HEAD', path),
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
  root: string,
  directory: string,
  command: readonly string[],
): Promise<string[]> {
  const args = ['--literal-pathspecs', ...command, '--name-only', '-z', 'HEAD', '--', directory];
  const names = (await askGit(root, args))?.split('\0') ?? [];
  return names.filter(Boolean).map((name) => posix.relative(directory, name));
}
