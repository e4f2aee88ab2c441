import { posix } from 'node:path';
import { KPTFILE } from '../package/kptfile.ts';
import { equal } from '../yaml/value.ts';
import { type File, type Files, changesBetween, kptfileIn, textFile } from './files.ts';
import { askGit } from './git/run.ts';
import { isEditedFile } from './merge/documents.ts';
import { sharedPart } from './merge/kptfile.ts';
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
  const edited = changesBetween(local, merged).filter(({ path, before, after }) =>
    path === KPTFILE
      ? !isSameSharedPart(before, after) && !isSameSharedPart(base.get(path), before)
      : before && isEditedFile(path, base.get(path), before, { exceptValues: keepsValues }),
  );
  if (edited.length === 0) return [];

  const committed = await committedFiles(root, directory);
  // Editing the ref is a way to ask for an update, and no work to protect.
  const kptfile = await askGit(root, ['show', `HEAD:./${posix.join(directory, KPTFILE)}`]);
  if (isSameSharedPart(textFile(kptfile ?? ''), local.get(KPTFILE))) committed.add(KPTFILE);
  return edited
    .filter(({ path }) => !committed.has(path))
    .map(({ path }) => posix.join(directory, path));
}

function isSameSharedPart(...files: [File | undefined, File | undefined]): boolean {
  const [left, right] = files.map((file) =>
    sharedPart(kptfileIn(new Map(file && [[KPTFILE, file]]), '.')),
  );
  return equal(left, right);
}
