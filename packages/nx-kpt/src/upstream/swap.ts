import {
  chmodSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  rmdirSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { KPTFILE } from '../package/kptfile.ts';
import { withLock } from '../support/lock.ts';
import { foldersAbove } from '../support/paths.ts';
import { Problem } from '../support/problem.ts';
import type { Change, Files } from './files.ts';
import { STATE_FOLDER, ensureStateFolder } from './state.ts';

/** Runs `action` while no other pull is swapping a package, and none is left half swapped. */
export function exclusively<T>(root: string, action: () => T): Promise<T> {
  return withLock(join(ensureStateFolder(root), 'lock'), () => {
    settle(root);
    return action();
  });
}

/** Completes the swap of a run that was killed. */
export async function recover(root: string): Promise<void> {
  if (existsSync(stagingOf(root).folder)) await exclusively(root, () => undefined);
}

/**
 * Applies changes so that nobody sees only some of them. A changed copy takes the package's place.
 * Then the original folder gets the changes too and comes back, because shells and editors are
 * standing in it. Call it `exclusively`.
 */
export function swapIn(root: string, directory: string, changes: readonly Change[]): void {
  const target = join(root, directory);
  // The workspace's own folder cannot be moved into itself.
  if (directory === '.') {
    applyChanges(target, changes);
    return;
  }
  const { folder, record, copy, original } = stagingOf(root);
  try {
    mkdirSync(folder);
    cpSync(target, copy, { recursive: true, verbatimSymlinks: true });
    applyChanges(copy, changes);
    writeFileSync(record, directory);
    renameSync(target, original);
    renameSync(copy, target);
    applyChanges(original, changes);
    renameSync(target, copy);
    renameSync(original, target);
  } finally {
    settle(root);
  }
}

/** Whenever the package is away from its place, the copy is complete. */
function settle(root: string): void {
  const { folder, record, copy } = stagingOf(root);
  if (existsSync(record) && existsSync(copy)) {
    const target = join(root, readFileSync(record, 'utf8'));
    mkdirSync(dirname(target), { recursive: true });
    if (!existsSync(target)) renameSync(copy, target);
  }
  rmSync(record, { force: true });
  rmSync(folder, { recursive: true, force: true });
}

function stagingOf(root: string): Record<'folder' | 'record' | 'copy' | 'original', string> {
  const folder = join(root, STATE_FOLDER, 'staging');
  const at = (name: string): string => join(folder, name);
  return { folder, record: at('package'), copy: at('copy'), original: at('original') };
}

/** Refuses a change that would go through a symbolic link, or put a folder where a file is. */
export function checkWritable(
  root: string,
  directory: string,
  changes: readonly Change[],
  after: Files,
): void {
  const refuse = (path: string, what: string): never => {
    throw new Problem(`this is ${what}.`, {
      at: { file: posix.join(directory, path) },
      remedy: 'Move it away, then pull again.',
    });
  };
  const link = 'a symbolic link, and a pull never writes through one';
  if (realpathSync(join(root, directory)) !== join(realpathSync(root), directory))
    refuse('.', link);
  for (const { path, before } of changes) {
    if (before?.mode === 'link') refuse(path, link);
  }
  for (const folder of new Set([...after.keys()].flatMap(foldersAbove))) {
    const file = after.get(folder);
    if (file)
      refuse(folder, file.mode === 'link' ? link : 'a file on one side and a folder on the other');
  }
}

function applyChanges(top: string, changes: readonly Change[]): void {
  for (const { path } of changes.filter(({ after }) => !after)) {
    rmSync(join(top, path));
    for (const folder of foldersAbove(path).slice(0, -1)) {
      if (readdirSync(join(top, folder)).length === 0) rmdirSync(join(top, folder));
    }
  }
  // The lock comes last, so that it never vouches for files that are not there.
  const written = changes.toSorted(
    (a, b) => Number(a.path === KPTFILE) - Number(b.path === KPTFILE),
  );
  for (const { path, before, after } of written) {
    if (!after) continue;
    const file = join(top, path);
    const kept = before?.mode === after.mode ? lstatSync(file).mode : undefined;
    // A new file, because the old one may be read-only or have other names.
    if (before) rmSync(file);
    else mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, after.content, {
      flag: 'wx',
      mode: after.mode === 'executable' ? 0o777 : 0o666,
    });
    if (kept !== undefined) chmodSync(file, kept);
  }
}
