import { join } from 'node:path';
import { withTemporaryFolder } from '../../support/files.ts';
import type { Git } from './run.ts';
import { findTree } from './tree.ts';

export async function hasUncommittedEdits(git: Git, path: string): Promise<boolean> {
  const args = ['status', '--porcelain', '--untracked-files=all', '--', `:(literal)${path}`];
  return Boolean(await git.ask(args));
}

/**
 * Stores a folder as it is on disk, and gives the id that its content will have once it is
 * committed. It uses an index of its own, so nothing is staged.
 */
export function snapshot(git: Git, path: string): Promise<string | undefined> {
  return withTemporaryFolder(async (folder) => {
    const withIndex = { env: { GIT_INDEX_FILE: join(folder, 'index') } };
    const head = await findTree(git, 'HEAD', '.');
    await git.output(['read-tree', head ?? '--empty'], withIndex);
    await git.output(['add', '--all', '--', `:(literal)${path}`], withIndex);
    const top = await git.output(['write-tree'], withIndex);
    return findTree(git, top.toString().trim(), path);
  });
}

/** Keeps git from collecting a snapshot, since the next update merges from it. */
export async function keepSnapshot(git: Git, tree: string): Promise<void> {
  await git.output(['update-ref', `refs/nx-kpt/${tree}`, tree]);
}
