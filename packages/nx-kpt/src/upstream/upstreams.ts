import { findCheckout } from '../package/checkout.ts';
import type { GitSource, UpstreamLock } from '../package/kptfile.ts';
import { addressOf, isInThisRepository } from '../package/local-upstream.ts';
import { remember } from '../support/collections.ts';
import { DiagnosticError, attemptAsync } from '../support/diagnostic.ts';
import { withRepo, withoutOwnFiles } from './content.ts';
import { LocalRepository } from './git/local.ts';
import { Mirror } from './git/mirror.ts';
import {
  type Revision,
  findRef,
  isCommitId,
  isFullCommitId,
  pathInRepository,
} from './git/refs.ts';
import { type Repository, findObject } from './git/repository.ts';
import { Git } from './git/run.ts';
import { hasUncommittedEdits, keepSnapshot, snapshot } from './git/snapshot.ts';
import { type Tree, findTree, readTree } from './git/tree.ts';
import { UpstreamFieldError, checkSource, followsFolder, unknownRefError } from './source.ts';

/** One version of an upstream's folder. */
export interface Version extends Revision {
  readonly repository: Repository;
  /** The id of the folder's content. */
  readonly tree: string;
}

/**
 * Reads the upstreams of a workspace's packages, each of which is named by its folder. Each
 * repository is asked for its refs once, so all packages of a run get the same commit.
 */
export class Upstreams {
  /** Runs in the workspace's root. */
  readonly git: Git;
  readonly #repositories = new Map<string, Repository>();
  readonly #snapshots = new Map<string, Promise<string | undefined>>();
  readonly #kept = new Map<string, Promise<void>>();

  constructor(git: Git) {
    this.git = git;
  }

  /** The version that a ref names now. */
  async resolve(directory: string, source: GitSource): Promise<Version> {
    checkSource(source);
    const repositories = this.#repositoriesFor(directory, source);
    const { ref } = source;
    for (const repository of repositories) {
      const tree = followsFolder(source) && (await this.#snapshot(repository, source));
      if (tree) return { repository, ref, tree, commit: tree, isTag: false };
      const named = isFullCommitId(ref)
        ? undefined
        : findRef(await repository.refs(), source.directory, ref);
      const commit =
        named || isCommitId(ref) ? await repository.fetchCommit(named?.commit ?? ref) : '';
      if (commit) return versionAt(repository, source, { ref, isTag: false, ...named, commit });
    }
    throw await unknownRefError(repositories.at(-1) as Repository, source.ref);
  }

  /**
   * The version that a lock records, unless its commit is gone. A squash merge or a shallow clone
   * loses commits and keeps their content, which `tree` then finds.
   */
  async locked(directory: string, lock: UpstreamLock, tree: string): Promise<Version | undefined> {
    checkSource({ ...lock, ref: 'HEAD' });
    if (!isCommitId(lock.commit)) return undefined;
    for (const repository of this.#repositoriesFor(directory, lock)) {
      const version = await lockedIn(repository, lock, tree);
      if (version) return version;
    }
    // Try the remote, since a shallow clone may lack the commit. If the remote cannot be read, the
    // caller reports the commit as missing.
    const [remote] = (lock.repo === '.' && findCheckout(this.git.folder)?.remotes) || [];
    if (remote === undefined) return undefined;
    const mirror = this.#mirror(addressOf(this.git.folder, '.', remote));
    const version = await attemptAsync(() => lockedIn(mirror, lock, tree));
    return version instanceof DiagnosticError ? undefined : version;
  }

  async read({ repository, tree }: Version, { repo }: GitSource): Promise<Tree> {
    const content = withoutOwnFiles(await readTree(repository.git, tree));
    return repo === '.' ? content : { ...content, files: withRepo(content.files, repo) };
  }

  /** Makes sure that these versions can still be read when a lock names them later. */
  async keep(versions: readonly Version[]): Promise<void> {
    for (const { repository, tree } of versions.filter(isSnapshot)) {
      await remember(this.#kept, tree, () => keepSnapshot(repository.git, tree));
    }
  }

  #snapshot({ git }: Repository, { directory }: GitSource): Promise<string | undefined> {
    const path = pathInRepository(directory);
    return remember(this.#snapshots, path, async () =>
      (await hasUncommittedEdits(git, path)) ? snapshot(git, path) : undefined,
    );
  }

  /** The repositories to search: this checkout, then its server if a URL names it. */
  #repositoriesFor(directory: string, source: GitSource): Repository[] {
    const address = addressOf(this.git.folder, directory, source.repo);
    if (!isInThisRepository(this.git.folder, directory, source)) return [this.#mirror(address)];
    const checkout = findCheckout(this.git.folder);
    if (!checkout) {
      throw new UpstreamFieldError(
        'upstream-not-in-git',
        'repo',
        'the upstream is in this workspace, which is not in a git repository.',
        'Run: git init',
      );
    }
    const local = remember(
      this.#repositories,
      '.',
      () => new LocalRepository(new Git(checkout.root, this.git.variables)),
    );
    return address.startsWith(checkout.root) ? [local] : [local, this.#mirror(address)];
  }

  #mirror(address: string): Repository {
    return remember(this.#repositories, address, () => new Mirror(address, this.git.variables));
  }
}

/** Whether a version is uncommitted content, whose lock holds the id of a tree in place of a commit. */
export function isSnapshot({ commit, tree }: Version): boolean {
  return commit === tree;
}

async function lockedIn(
  repository: Repository,
  lock: UpstreamLock,
  tree: string,
): Promise<Version | undefined> {
  const revision = { ref: lock.ref, commit: lock.commit, isTag: false };
  if (await repository.fetchCommit(lock.commit)) return versionAt(repository, lock, revision);
  // `tree` may be a commit's id, which git would resolve to the tree of the whole repository.
  const isThere = isCommitId(tree) && (await findObject(repository.git, tree, 'tree')) === tree;
  return isThere ? { ...revision, repository, tree } : undefined;
}

async function versionAt(
  repository: Repository,
  { directory }: GitSource,
  revision: Revision,
): Promise<Version> {
  const tree = await findTree(repository.git, revision.commit, pathInRepository(directory));
  if (tree) return { ...revision, repository, tree };
  throw new UpstreamFieldError(
    'upstream-directory-missing',
    'directory',
    `${repository.name} has no folder ${directory} at ${revision.ref}.`,
    repository.isLocal
      ? 'Give its path from the top of the repository, and check that git does not ignore it.'
      : 'Correct the directory, or choose a ref that has it. A symbolic link is not followed.',
  );
}
