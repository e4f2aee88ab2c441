import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { withoutUrlCredentials } from '../../secrets/definition.ts';
import { lazy, remember } from '../../support/collections.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { withLock } from '../../support/lock.ts';
import type { ProgramResult, Variables } from '../../support/program.ts';
import { type Refs, isFullCommitId, parseRefs } from './refs.ts';
import { type Repository, findObject } from './repository.ts';
import { Git } from './run.ts';

/** Git's largest depth: it completes a shallow repository, and is harmless in any other. */
const WHOLE_HISTORY = '--depth=2147483647';
const EVERY_REF = ['+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/tags/*'];

/** The commits of a remote repository that were ever pulled on this machine. */
export class Mirror implements Repository {
  readonly git: Git;
  readonly name: string;
  readonly isLocal = false;
  readonly #address: string;
  readonly #commits = new Map<string, Promise<string | undefined>>();

  constructor(address: string, variables: Variables) {
    this.#address = address;
    this.name = withoutUrlCredentials(address);
    const id = createHash('sha256').update(this.name).digest('hex').slice(0, 24);
    this.git = new Git(join(cacheFolder(variables), 'git', id), variables);
    mkdirSync(this.git.folder, { recursive: true });
  }

  readonly refs = lazy(async (): Promise<Refs> => {
    const patterns = ['HEAD', 'refs/heads/*', 'refs/tags/*'];
    const result = await this.git.run(['ls-remote', '--', this.#address, ...patterns]);
    return parseRefs(this.#outputOf(result));
  });

  fetchCommit(commit: string): Promise<string | undefined> {
    return remember(this.#commits, commit, async () => {
      const known = await findObject(this.git, pulledRefOf(commit), 'commit');
      return known ?? withLock(`${this.git.folder}.lock`, () => this.#download(commit));
    });
  }

  async #download(commit: string): Promise<string | undefined> {
    this.#removeGitLocks();
    await this.#initialize();
    if (isFullCommitId(commit)) {
      const { outcome } = await this.#fetch('--depth=1', [`+${commit}:${pulledRefOf(commit)}`]);
      if (outcome === 'succeeded') return findObject(this.git, commit, 'commit');
    }
    // Fetch the whole history, for a short id or a server that does not serve a commit by its id.
    const deep = await this.#fetch(WHOLE_HISTORY, EVERY_REF);
    if (deep.outcome !== 'succeeded') this.#outputOf(await this.#fetch('--force', EVERY_REF));
    const found = await findObject(this.git, commit, 'commit');
    if (found) await this.git.output(['update-ref', pulledRefOf(found), found]);
    return found;
  }

  /** Creates the mirror with the remote's hash function, as git cannot fetch otherwise. */
  async #initialize(): Promise<void> {
    const [commit = ''] = (await this.refs()).values();
    const format = commit.length === 64 ? 'sha256' : 'sha1';
    const current = await this.git.ask(['--git-dir=.git', 'rev-parse', '--show-object-format']);
    if (current === format) return;
    if (current) rmSync(join(this.git.folder, '.git'), { recursive: true });
    // Not bare, since git can be set to refuse a bare repository that it is not pointed at.
    await this.git.output(['init', '--quiet', '--template=', `--object-format=${format}`]);
  }

  #fetch(option: string, refspecs: readonly string[]): Promise<ProgramResult> {
    return this.git.run([
      ...['--git-dir=.git', 'fetch', '--quiet', '--no-tags', '--prune', '--no-auto-gc'],
      ...['--no-write-fetch-head', option, '--', this.#address, ...refspecs],
    ]);
  }

  /** Removes git's lock files. As we hold the mirror's lock, a killed process left them. */
  #removeGitLocks(): void {
    for (const path of readdirSync(this.git.folder, { recursive: true, encoding: 'utf8' })) {
      if (path.endsWith('.lock')) rmSync(join(this.git.folder, path), { force: true });
    }
  }

  #outputOf({ outcome, stdout, stderr }: ProgramResult): string {
    if (outcome === 'succeeded') return stdout.toString();
    throw new DiagnosticError(
      'upstream-unreachable',
      `git could not read the repository ${this.name}.\n${withoutUrlCredentials(stderr)}`,
      {
        remedy: `Check the address, and that this works without a prompt: git ls-remote ${this.name}`,
      },
    );
  }
}

/** The ref that marks a commit as fully fetched, and keeps git from pruning its objects. */
function pulledRefOf(commit: string): string {
  return `refs/pulled/${commit}`;
}

function cacheFolder(variables: Variables): string {
  const { NX_KPT_CACHE_DIR: own, XDG_CACHE_HOME: shared } = variables;
  return resolve(own || join(shared || join(homedir(), '.cache'), 'nx-kpt'));
}
