import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/** The git checkout that a workspace is in. */
export interface Checkout {
  readonly root: string;
  /** The URLs of its remotes. */
  readonly remotes: readonly string[];
}

/** Reads git's own files, because building the graph runs no program. */
export function findCheckout(folder: string): Checkout | undefined {
  if (existsSync(join(folder, '.git'))) return { root: folder, remotes: remotesOf(folder) };
  return dirname(folder) === folder ? undefined : findCheckout(dirname(folder));
}

function remotesOf(root: string): string[] {
  // In a linked worktree, `.git` is a file that leads to the folder with the config.
  const own = resolve(root, /^gitdir: (.*)/.exec(textOf(join(root, '.git')))?.[1] ?? '.git');
  const common = resolve(own, textOf(join(own, 'commondir')));
  return textOf(join(common, 'config'))
    .split(/^\s*\[/m)
    .filter((section) => section.startsWith('remote '))
    .flatMap((section) => /^\s*url\s*=\s*"?([^"\r\n]+)/m.exec(section)?.[1]?.trim() ?? []);
}

function textOf(path: string): string {
  return existsSync(path) && statSync(path).isFile() ? readFileSync(path, 'utf8').trim() : '';
}
