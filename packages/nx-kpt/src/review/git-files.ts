import type { Git } from '../upstream/git/run.ts';

// Paths start at the folder that git runs in. None of these commands refreshes the index.

/** The files and whole folders that git ignores. */
export async function listIgnored(git: Git): Promise<Set<string>> {
  const paths = await list(
    git,
    'ls-files',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--directory',
  );
  return new Set(paths.map((path) => path.replace(/\/$/, '')));
}

/** The files that are on disk as a commit has them. Links are left out: they may lead elsewhere. */
export async function listUnchanged(git: Git, commit: string): Promise<Set<string>> {
  const [entries, changed] = await Promise.all([
    list(git, 'ls-files', '--stage'),
    list(git, 'diff-index', '--name-only', '--no-renames', '--relative', commit, '--'),
  ]);
  const unchanged = new Set(
    entries.flatMap((entry) => /^100\d+ \w+ 0\t(.*)/s.exec(entry)?.[1] ?? []),
  );
  for (const path of changed) unchanged.delete(path);
  return unchanged;
}

async function list(git: Git, command: string, ...args: string[]): Promise<string[]> {
  const listing = await git.output([command, '-z', ...args]);
  return String(listing).split('\0').filter(Boolean);
}
