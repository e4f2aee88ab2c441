import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { replaceFiles } from '../support/files.ts';
import { withLock } from '../support/lock.ts';
import { type Change, isSameFile, readFolder } from './files.ts';
import { applyChanges } from './write.ts';

/** Neither git, Nx nor a package's listing looks in here. */
export const STATE_FOLDER = '.nx/kpt-pull';

/** Runs `action` while no other pull is swapping a package, and none is left half swapped. */
export function exclusively<T>(root: string, action: () => T): Promise<T> {
  return locked(root, () => {
    settle(root);
    return action();
  });
}

/** Completes the swap of a run that was killed. Gives the package, if it was away from its place. */
export async function recover(root: string): Promise<string | undefined> {
  return existsSync(stagingOf(root).folder) ? locked(root, () => settle(root)) : undefined;
}

/**
 * Applies changes so that nobody sees only some of them. A changed copy takes the package's place.
 * Then the original folder gets the changes too and comes back, because shells and editors are
 * standing in it. Call it `exclusively`.
 */
export function swapIn(root: string, directory: string, changes: readonly Change[]): void {
  const target = join(root, directory);
  const { folder, record, copy, original, journal } = stagingOf(root);
  try {
    mkdirSync(folder);
    writeFileSync(record, directory);
    if (directory !== '.') {
      cpSync(target, copy, { recursive: true, verbatimSymlinks: true });
      applyChanges(copy, changes);
    }
    if (directory !== '.' && moves(target, original)) {
      renameSync(copy, target);
      applyChanges(original, changes);
      renameSync(target, copy);
      renameSync(original, target);
    } else {
      writeFileSync(`${journal}.tmp`, serialize(changes));
      renameSync(`${journal}.tmp`, journal);
    }
  } finally {
    settle(root);
  }
}

function locked<T>(root: string, action: () => T): Promise<T> {
  const folder = join(root, STATE_FOLDER);
  if (!existsSync(join(folder, '.gitignore'))) replaceFiles(folder, [['.gitignore', '*\n']]);
  return withLock(join(folder, 'lock'), action);
}

/** A folder cannot be moved out of a container image's layer, or while Windows has it open. */
function moves(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch {
    return false;
  }
}

/**
 * Whenever the package is away from its place, the copy is complete. A package that cannot be
 * moved is changed in place from a journal, which stays until its last change is made.
 */
function settle(root: string): string | undefined {
  const { folder, record, copy, original, journal } = stagingOf(root);
  let returned: string | undefined;
  if (existsSync(record)) {
    const directory = readFileSync(record, 'utf8');
    const target = join(root, directory);
    if (existsSync(original) && existsSync(copy)) {
      // Whatever was put there since the kill stays, and so does what it took the place of.
      const place = existsSync(target) ? `${folder}-${Date.now()}` : target;
      mkdirSync(dirname(place), { recursive: true });
      renameSync(copy, place);
      returned = place === target ? directory : undefined;
    } else if (existsSync(journal) && existsSync(target)) {
      replay(target, deserialize(readFileSync(journal)) as Change[]);
    }
  }
  rmSync(record, { force: true });
  rmSync(folder, { recursive: true, force: true });
  return returned;
}

/** A file that is no longer as it was has been changed already, or edited since the kill. */
function replay(target: string, changes: readonly Change[]): void {
  const files = readFolder(target);
  const pending = changes.filter(({ path, before }) => isSameFile(files.get(path), before));
  applyChanges(target, pending, { isLive: true });
}

function stagingOf(
  root: string,
): Record<'folder' | 'record' | 'copy' | 'original' | 'journal', string> {
  const folder = join(root, STATE_FOLDER, 'staging');
  const at = (name: string): string => join(folder, name);
  return {
    folder,
    record: at('package'),
    copy: at('copy'),
    original: at('original'),
    journal: at('journal'),
  };
}
