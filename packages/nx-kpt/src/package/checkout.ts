import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/** The git checkout that a workspace is in. */
export interface Checkout {
  readonly root: string;
  /** Where git keeps what belongs to this worktree. */
  readonly gitFolder: string;
  /** The URLs of its remotes. */
  readonly remotes: readonly string[];
}

/** Finds the checkout from git's own files, because making the project graph starts no program. */
export function findCheckout(folder: string): Checkout | undefined {
  const entry = join(folder, '.git');
  if (!existsSync(entry))
    return dirname(folder) === folder ? undefined : findCheckout(dirname(folder));
  // In a linked worktree, `.git` is a file that leads to the folder.
  const gitFolder = resolve(folder, /^gitdir: (.*)/.exec(textOf(entry))?.[1] ?? entry);
  return { root: folder, gitFolder, remotes: remotesOf(gitFolder) };
}

function remotesOf(gitFolder: string): string[] {
  const common = resolve(gitFolder, textOf(join(gitFolder, 'commondir')));
  return textOf(join(common, 'config'))
    .split(/^\s*\[/m)
    .filter((section) => section.startsWith('remote '))
    .flatMap((section) => /^\s*url\s*=\s*"?([^"\r\n]+)/m.exec(section)?.[1]?.trim() ?? []);
}

function textOf(path: string): string {
  return existsSync(path) && statSync(path).isFile() ? readFileSync(path, 'utf8').trim() : '';
}
