import { posix } from 'node:path';
import { KPTFILE } from '../package/kptfile.ts';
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
import { askGit } from './git/run.ts';
import { isEditedFile } from './merge/documents.ts';
import { isPointer, sharedPart } from './merge/kptfile.ts';
import { committedFiles } from './worktree.ts';

/**
 * The files that an update changes and whose local edits neither git nor the upstream has. Where
 * the merge is sure to keep them, setter values do not count: every instance has those.
 */
export async function uncommittedAmong(
  root: string,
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

  const committed = await committedFiles(root, directory);
  const isUncommitted = async ({ path, before, after }: Change): Promise<boolean> => {
    if (committed.has(path)) return false;
    if (path !== KPTFILE) {
      // The pull of a nested package writes into its Kptfile, and the merge keeps that.
      const isKptfile = posix.basename(path) === KPTFILE;
      if (isKptfile && after && isPointer(kptfileIn(base, posix.dirname(path)))) return false;
      return isEditedFile(path, base.get(path), before, { exceptValues: keepsValues });
    }
    // Editing the ref is a way to ask for an update, and no work to protect.
    const last = await askGit(root, ['show', `HEAD:./${posix.join(directory, KPTFILE)}`]);
    return !isSameSharedPart(textFile(last ?? ''), before);
  };
  const verdicts = await Promise.all(changes.map(isUncommitted));
  return changes
    .filter((_, index) => verdicts[index])
    .map(({ path }) => posix.join(directory, path));
}

function isSameSharedPart(...files: [File | undefined, File | undefined]): boolean {
  const [left, right] = files.map((file) =>
    sharedPart(kptfileIn(new Map(file && [[KPTFILE, file]]), '.')),
  );
  return equal(left, right);
}
