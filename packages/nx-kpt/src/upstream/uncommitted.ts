import { posix } from 'node:path';
import { KPTFILE } from '../package/kptfile.ts';
import { filterAsync } from '../support/collections.ts';
import { equal } from '../yaml/value.ts';
import {
  type Change,
  type File,
  type Files,
  changesBetween,
  isSameFile,
  kptfileIn,
  textFile,
} from './files.ts';
import type { Git } from './git/run.ts';
import { isEditedFile } from './merge/documents.ts';
import { isUnfetched, sharedPart } from './merge/kptfile.ts';
import { committedFiles } from './worktree.ts';

/**
 * The files that an update changes and whose local edits neither git nor the upstream has. With
 * `keepsValues` the merge keeps setter values, so a changed value does not count as an edit.
 */
export async function uncommittedAmong(
  git: Git,
  directory: string,
  { base, local, merged }: Record<'base' | 'local' | 'merged', Files>,
  keepsValues: boolean,
): Promise<string[]> {
  const changes = changesBetween(local, merged).filter(({ path, before, after }) =>
    path === KPTFILE
      ? !isSameSharedPart(before, after) && !isSameSharedPart(base.get(path), before)
      : before && !isSameFile(base.get(path), before),
  );
  if (changes.length === 0) return [];

  const committed = await committedFiles(git, directory);
  const isUncommitted = async ({ path, before, after }: Change): Promise<boolean> => {
    if (committed.has(path)) return false;
    if (path !== KPTFILE) {
      // The pull of a nested package writes into its Kptfile, and the merge keeps that.
      const isKptfile = posix.basename(path) === KPTFILE;
      if (isKptfile && after && isUnfetched(kptfileIn(base, posix.dirname(path)))) return false;
      return isEditedFile(path, base.get(path), before, { exceptValues: keepsValues });
    }
    // Editing the ref is a way to ask for an update, so it does not count as uncommitted work.
    const last = await git.ask(['show', `HEAD:./${posix.join(directory, KPTFILE)}`]);
    return !isSameSharedPart(textFile(last ?? ''), before);
  };
  const uncommitted = await filterAsync(changes, isUncommitted);
  return uncommitted.map(({ path }) => posix.join(directory, path));
}

function isSameSharedPart(...files: [File | undefined, File | undefined]): boolean {
  const [left, right] = files.map((file) =>
    sharedPart(kptfileIn(new Map(file && [[KPTFILE, file]]), '.')),
  );
  return equal(left, right);
}
