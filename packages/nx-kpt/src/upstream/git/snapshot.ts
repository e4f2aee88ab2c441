import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { askGit, git } from './run.ts';
import { findTree } from './tree.ts';

export async function hasUncommittedEdits(checkout: string, path: string): Promise<boolean> {
  const args = ['status', '--porcelain', '--untracked-files=all', '--', `:(literal)${path}`];
  return Boolean(await askGit(checkout, args));
}

/**
 * Stores a folder as it is on disk, and gives the id that its content will have once it is
 * committed. It uses an index of its own, so nothing is staged.
 */
export async function snapshot(checkout: string, path: string): Promise<string | undefined> {
  const folder = mkdtempSync(join(tmpdir(), 'nx-kpt-index-'));
  const withIndex = { env: { GIT_INDEX_FILE: join(folder, 'index') } };
  try {
    const head = await findTree(checkout, 'HEAD', '.');
    await git(checkout, ['read-tree', head ?? '--empty'], withIndex);
    await git(checkout, ['add', '--all', '--', `:(literal)${path}`], withIndex);
    const top = await git(checkout, ['write-tree'], withIndex);
    return await findTree(checkout, top.toString().trim(), path);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The next update merges from this content, so git must not collect it if it is never committed. */
export async function keepSnapshot(checkout: string, tree: string): Promise<void> {
  await git(checkout, ['update-ref', `refs/nx-kpt/${tree}`, tree]);
}
