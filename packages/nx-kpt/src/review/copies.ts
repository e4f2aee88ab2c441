import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Git } from '../upstream/git/run.ts';

// Each function takes a `Git` at the top of the user's checkout, and writes only to `destination`.

const CHECKOUT_SETTINGS = [
  'checkout.workers=0',
  // Turn off the settings that would write to the user's .git, or start their programs in the copy.
  'core.splitIndex=false',
  'core.fsmonitor=false',
  'core.hooksPath=/dev/null',
  'submodule.recurse=false',
].flatMap((setting) => ['-c', setting]);

/**
 * Writes a commit's files as git would write them in the checkout: with the same line endings,
 * filters, submodules and sparse patterns. A partial clone fetches what it lacks in one request.
 */
export async function copyCommit(git: Git, commit: string, destination: string): Promise<void> {
  mkdirSync(destination, { recursive: true });
  const index = join(dirname(destination), `.index-${randomUUID()}`);
  const args = [
    ...CHECKOUT_SETTINGS,
    `--work-tree=${destination}`,
    'read-tree',
    '--reset',
    '-u',
    commit,
  ];
  const result = await git.run(args, { env: { GIT_INDEX_FILE: index } });
  if (result.outcome !== 'succeeded') throw git.errorOf(['read-tree'], result);
  if (!existsSync(join(destination, '.gitmodules'))) return;

  const listing = String(await git.output(['ls-tree', '-r', '-z', commit]));
  for (const [, id = '', path = ''] of listing.matchAll(
    /(?<=^|\0)160000 commit (\w+)\t([^\0]+)/g,
  )) {
    const folder = join(git.folder, path);
    if (existsSync(join(folder, '.git')))
      await copyCommit(new Git(folder, git.variables), id, join(destination, path));
  }
}

/** Copies the files that git does not ignore, as they are on disk. */
export async function copyWorkingTree(git: Git, destination: string): Promise<void> {
  const listing = await git.output([
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  ]);
  for (const path of new Set(String(listing).split('\0').filter(Boolean))) {
    const source = join(git.folder, path);
    if (!lstatSync(source, { throwIfNoEntry: false })) continue;
    const filter = (each: string): boolean => basename(each) !== '.git';
    cpSync(source, join(destination, path), { recursive: true, verbatimSymlinks: true, filter });
  }
}

/** Makes a copy a repository that reads the checkout's objects, as a pull needs one. */
export async function initRepository(git: Git, commit: string, destination: string): Promise<void> {
  const facts = await git.output(['rev-parse', '--show-object-format', '--git-path', 'objects']);
  const [format = '', objects = ''] = String(facts).split('\n');
  const copy = new Git(destination, git.variables);
  await copy.output(['init', '--quiet', '--template=', `--object-format=${format}`]);
  writeFileSync(
    join(destination, '.git/objects/info/alternates'),
    `${resolve(git.folder, objects)}\n`,
  );
  await copy.output(['update-ref', '--no-deref', 'HEAD', commit]);
}
