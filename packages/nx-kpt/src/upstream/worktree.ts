import { join, posix } from 'node:path';
import { type GitSource, KPTFILE } from '../package/kptfile.ts';
import { equal } from '../yaml/value.ts';
import {
  type Change,
  type File,
  type Files,
  changesBetween,
  kptfileIn,
  textFile,
} from './files.ts';
import { findTree } from './git/tree.ts';
import { pathInRepository } from './git/refs.ts';
import { askGit, runGit } from './git/run.ts';
import { hasUncommittedEdits } from './git/snapshot.ts';
import { isEditedFile } from './merge/documents.ts';
import { sharedPart } from './merge/kptfile.ts';
import { type Version, followsFolder } from './upstreams.ts';

/** The files that an update changes and whose local edits neither git nor the upstream has. */
export async function uncommittedAmong(
  root: string,
  directory: string,
  { base, local, merged }: Record<'base' | 'local' | 'merged', Files>,
): Promise<string[]> {
  const edited = changesBetween(local, merged).filter(({ path, before, after }) =>
    path === KPTFILE
      ? !isSameSharedPart(before, after) && !isSameSharedPart(base.get(path), before)
      : before && isEditedFile(path, base.get(path), before),
  );
  if (edited.length === 0) return [];

  const folder = join(root, directory);
  const committed = await committedFiles(folder);
  const isUncommitted = async ({ path, before }: Change): Promise<boolean> => {
    if (committed.has(path)) return false;
    if (path !== KPTFILE) return true;
    // Editing the ref is a way to ask for an update, and no work to protect.
    const last = await askGit(folder, ['show', `HEAD:./${KPTFILE}`]);
    return !isSameSharedPart(textFile(last ?? ''), before);
  };
  const verdicts = await Promise.all(edited.map(isUncommitted));
  return edited
    .filter((_, index) => verdicts[index])
    .map(({ path }) => posix.join(directory, path));
}

/** Whether git ignores any of these files of a package. */
export async function ignoresAny(root: string, directory: string, files: Files): Promise<boolean> {
  const input = [...files.keys()].map((path) => `./${posix.join(directory, path)}\0`).join('');
  const { outcome } = await runGit(root, ['check-ignore', '-z', '--stdin'], { input });
  return outcome === 'succeeded';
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

/** The files below a folder that are as they were last committed. Outside a repository, none. */
async function committedFiles(folder: string): Promise<Set<string>> {
  const [all, changed] = await Promise.all([
    askGit(folder, ['ls-tree', '-r', '-z', '--name-only', 'HEAD']),
    askGit(folder, ['diff', '--name-only', '--no-renames', '--relative', '-z', 'HEAD', '--', '.']),
  ]);
  const committed = new Set(all?.split('\0'));
  for (const path of changed?.split('\0') ?? committed) committed.delete(path);
  return committed;
}

function isSameSharedPart(...files: [File | undefined, File | undefined]): boolean {
  const [left, right] = files.map((file) =>
    sharedPart(kptfileIn(new Map(file && [[KPTFILE, file]]), '.')),
  );
  return equal(left, right);
}
