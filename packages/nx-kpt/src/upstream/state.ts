import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { KPTFILE, type Kptfile, type UpstreamLock } from '../package/kptfile.ts';
import { isSameRepo } from '../package/local-upstream.ts';
import { replaceFiles } from '../support/files.ts';
import { isWorkspaceFile } from './files.ts';
import { directoryTags, pathInRepository } from './git/refs.ts';

/** Neither git, Nx nor a package's listing looks in here. */
export const STATE_FOLDER = '.nx/kpt-pull';

export function ensureStateFolder(root: string): string {
  const folder = join(root, STATE_FOLDER);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(join(folder, '.gitignore'))) replaceFiles(folder, [['.gitignore', '*\n']]);
  return folder;
}

/** Whether the lock is for what `upstream` asks for. */
export function isLocked({ upstream, upstreamLock: lock }: Kptfile): boolean {
  if (!upstream || !lock?.commit) return false;
  return (
    isSameRepo(upstream.repo, lock.repo) &&
    pathInRepository(upstream.directory) === pathInRepository(lock.directory) &&
    [upstream.ref, ...directoryTags(upstream.directory, upstream.ref)].includes(lock.ref)
  );
}

/** Whether a folder has more than what a team commits of a package whose content git ignores. */
export function hasContent(paths: Iterable<string>): boolean {
  for (const path of paths) {
    const name = posix.basename(path);
    const isStub = [KPTFILE, 'setters.yaml'].includes(name) || name.startsWith('.');
    if (!isStub && !isWorkspaceFile(path)) return true;
  }
  return false;
}

/** Whether a package needs nothing from its upstream. This runs no program. */
export function isCurrent(root: string, kptfile: Kptfile, paths: Iterable<string>): boolean {
  const stamp = readStamp(root, posix.dirname(kptfile.file));
  if (!isLocked(kptfile)) return false;
  return stamp
    ? stamp.lock.commit === kptfile.upstreamLock?.commit && (stamp.isBare || hasContent(paths))
    : hasContent(paths);
}

/**
 * What was last pulled into this checkout, where the Kptfile cannot tell: when a colleague's commit
 * changes the lock, files that git ignores stay as they were.
 */
export interface Stamp {
  readonly lock: UpstreamLock;
  /** The upstream itself has no content, so there is none to restore. */
  readonly isBare: boolean;
}

export function readStamp(root: string, directory: string): Stamp | undefined {
  const path = join(root, stampFile(directory));
  return existsSync(path) ? (JSON.parse(readFileSync(path, 'utf8')) as Stamp) : undefined;
}

export function writeStamp(root: string, directory: string, stamp: Stamp | undefined): void {
  if (stamp) replaceFiles(root, [[stampFile(directory), JSON.stringify(stamp)]]);
  else rmSync(join(root, stampFile(directory)), { force: true });
}

function stampFile(directory: string): string {
  return posix.join(STATE_FOLDER, 'stamps', directory, 'stamp');
}
