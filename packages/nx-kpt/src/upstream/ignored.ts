import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import ignore from 'ignore';
import { findCheckout } from '../package/checkout.ts';
import { foldersAbove, relativePath } from '../support/paths.ts';
import { isContent } from './files.ts';
import type { Git } from './git/run.ts';

/** A made-up file name, to test whether a rule ignores all the manifests of a folder. */
const ANY_MANIFEST = 'any-manifest.yaml';

/** Whether a `.gitignore` is set to leave out a package's files. This runs no program. */
export function hasIgnoreRule(root: string, directory: string): boolean {
  const top = findCheckout(root)?.root;
  if (top === undefined) return false;
  const probe = relativePath(top, join(root, directory, ANY_MANIFEST));
  const results = foldersAbove(probe).flatMap((folder) => {
    const file = join(top, folder, '.gitignore');
    if (!existsSync(file)) return [];
    const rules = ignore({ ignorecase: false }).add(readFileSync(file, 'utf8'));
    return rules.test(posix.relative(folder, probe));
  });
  return results.find(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

/**
 * The files of a package that git ignores, and that a clone therefore has to restore. Returns none
 * for a package that is mostly committed, even if a few of its files are ignored.
 */
export async function ignoredContentOf(
  git: Git,
  directory: string,
  paths: Iterable<string>,
): Promise<string[]> {
  const nameOf = (path: string): string => `./${posix.join(directory, path)}`;
  const content = [...paths].filter(isContent);
  const input = [ANY_MANIFEST, ...content].map((path) => `${nameOf(path)}\0`).join('');
  const { stdout } = await git.run(['check-ignore', '-z', '--stdin'], { input });
  const names = new Set(stdout.toString().split('\0'));
  const ignored = content.filter((path) => names.has(nameOf(path)));
  const threshold = names.has(nameOf(ANY_MANIFEST)) ? content.length / 2 : content.length;
  return ignored.length >= threshold ? ignored : [];
}
