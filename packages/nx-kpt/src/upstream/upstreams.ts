import { posix } from 'node:path';
import { findCheckout } from '../package/checkout.ts';
import { type GitSource, KPTFILE, type UpstreamLock } from '../package/kptfile.ts';
import { addressOf, isInThisRepository } from '../package/local-upstream.ts';
import { remember } from '../support/collections.ts';
import { escapes } from '../support/paths.ts';
import { Problem } from '../support/problem.ts';
import { didYouMean } from '../support/words.ts';
import { editYaml } from '../yaml/edit.ts';
import { mappingAt } from '../yaml/value.ts';
import { kptfileIn, packagesIn, textFile } from './files.ts';
import { LocalRepository } from './git/local.ts';
import { Mirror } from './git/mirror.ts';
import {
  type Revision,
  findRef,
  isCommitId,
  isFullCommitId,
  namesUnder,
  pathInRepository,
} from './git/refs.ts';
import { type Repository, findObject } from './git/repository.ts';
import { hasUncommittedEdits, keepSnapshot, snapshot } from './git/snapshot.ts';
import { type Tree, findTree, readTree } from './git/tree.ts';

/** One version of an upstream's folder. */
export interface Version extends Revision {
  readonly repository: Repository;
  /** The id of the folder's content. */
  readonly tree: string;
}

/** A fault in one field of a Kptfile's `upstream.git`. */
export class SourceProblem extends Problem {
  readonly field: keyof GitSource;

  constructor(field: keyof GitSource, reason: string, remedy: string) {
    super(reason, { remedy });
    this.field = field;
  }
}

/**
 * Reads the upstreams of a workspace's packages, each of which is named by its folder. Each
 * repository is asked for its refs once, so all packages of a run get the same commit.
 */
export class Upstreams {
  readonly root: string;
  readonly #repositories = new Map<string, Repository>();
  readonly #snapshots = new Map<string, Promise<string | undefined>>();
  readonly #kept = new Map<string, Promise<void>>();

  constructor(root: string) {
    this.root = root;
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
      const commit = named || isCommitId(ref) ? await repository.obtain(named?.commit ?? ref) : '';
      if (commit) return versionAt(repository, source, { ref, isTag: false, ...named, commit });
    }
    throw await unknownRef(repositories.at(-1) as Repository, source.ref);
  }

  /**
   * The version that a lock records, unless its commit is gone. A squash merge or a shallow clone
   * loses commits and keeps their content, which `tree` then finds.
   */
  async locked(directory: string, lock: UpstreamLock, tree = ''): Promise<Version | undefined> {
    checkSource({ ...lock, ref: 'HEAD' });
    if (!isCommitId(lock.commit)) return undefined;
    const revision = { ref: lock.ref, commit: lock.commit, isTag: false };
    for (const repository of this.#repositoriesFor(directory, lock)) {
      if (await repository.obtain(lock.commit)) return versionAt(repository, lock, revision);
      if (isCommitId(tree) && (await findObject(repository.folder, tree, 'tree'))) {
        return { ...revision, repository, tree };
      }
    }
    return undefined;
  }

  /** The files of a version. In another repository's packages, `repo: .` means that repository. */
  async read({ repository, tree }: Version, { repo }: GitSource): Promise<Tree> {
    const { files, skipped } = await readTree(repository.folder, tree);
    const result = new Map(files);
    for (const folder of repository.isLocal ? [] : packagesIn(files)) {
      if (!/^[./]+$/.test(kptfileIn(files, folder)?.upstream?.repo ?? '')) continue;
      const path = posix.join(folder, KPTFILE);
      const text = editYaml(String(files.get(path)?.content), path, ([document]) => {
        for (const field of ['upstream', 'upstreamLock']) {
          Object.assign(mappingAt(document?.value, field, 'git') ?? {}, { repo });
        }
      });
      result.set(path, textFile(text));
    }
    return { files: result, skipped };
  }

  /** Makes sure that these versions can still be read when a lock names them later. */
  async keep(versions: readonly Version[]): Promise<void> {
    for (const { repository, tree } of versions.filter(isSnapshot)) {
      await remember(this.#kept, tree, () => keepSnapshot(repository.folder, tree));
    }
  }

  #snapshot({ folder }: Repository, { directory }: GitSource): Promise<string | undefined> {
    const path = pathInRepository(directory);
    return remember(this.#snapshots, path, async () =>
      (await hasUncommittedEdits(folder, path)) ? snapshot(folder, path) : undefined,
    );
  }

  /** This checkout comes first. When a URL names it, the server has what the checkout lacks. */
  #repositoriesFor(directory: string, source: GitSource): Repository[] {
    const address = addressOf(this.root, directory, source.repo);
    const mirror = (): Repository =>
      remember(this.#repositories, address, () => new Mirror(address));
    if (!isInThisRepository(this.root, directory, source)) return [mirror()];
    const checkout = findCheckout(this.root);
    if (!checkout) {
      throw new SourceProblem(
        'repo',
        'the upstream is in this workspace, which is not in a git repository.',
        'Run: git init',
      );
    }
    const local = remember(this.#repositories, '.', () => new LocalRepository(checkout.root));
    return address.startsWith(checkout.root) ? [local] : [local, mirror()];
  }
}

/** Whether an upstream is a folder of this repository as it is on disk, committed or not. */
export function followsFolder({ repo, ref }: GitSource): boolean {
  return repo === '.' && ref === 'HEAD';
}

/** Content that has no commit is locked by its own id. */
export function isSnapshot({ commit, tree }: Version): boolean {
  return commit === tree;
}

function checkSource(source: GitSource): void {
  for (const field of ['repo', 'ref'] as const) {
    if (source[field] !== '' && !source[field].startsWith('-')) continue;
    const example = field === 'repo' ? "a git repository's URL" : 'a tag, a branch or a commit';
    const fault = source[field] === '' ? `has no ${field}` : `has a ${field} that starts with "-"`;
    throw new SourceProblem(field, `the upstream ${fault}.`, `Set ${field} to ${example}.`);
  }
  if (escapes(pathInRepository(source.directory))) {
    throw new SourceProblem(
      'directory',
      `the directory ${source.directory} is outside the repository.`,
      'Give its path from the top of the repository.',
    );
  }
}

async function versionAt(
  repository: Repository,
  { directory }: GitSource,
  revision: Revision,
): Promise<Version> {
  const tree = await findTree(repository.folder, revision.commit, pathInRepository(directory));
  if (tree) return { ...revision, repository, tree };
  throw new SourceProblem(
    'directory',
    `${repository.name} has no folder ${directory} at ${revision.ref}.`,
    repository.isLocal
      ? 'Give its path from the top of the repository, and check that git does not ignore it.'
      : 'Correct the directory, or choose a ref that has it. A symbolic link is not followed.',
  );
}

async function unknownRef(repository: Repository, ref: string): Promise<Problem> {
  const refs = await repository.refs();
  if (repository.isLocal && refs.size === 0) {
    const remedy =
      'Commit the upstream package, or set "repo: ." and "ref: HEAD" to read it from disk.';
    return new SourceProblem('ref', 'this repository has no commit yet.', remedy);
  }
  const names = [...namesUnder(refs, 'refs/tags/'), ...namesUnder(refs, 'refs/heads/')];
  const remedy = repository.isLocal
    ? 'Fetch it, or use HEAD for the commit that is checked out.'
    : `To list them, run: git ls-remote ${repository.name}`;
  return new SourceProblem(
    'ref',
    `${repository.name} has no tag, branch or commit "${ref}".`,
    didYouMean(ref, names) + remedy,
  );
}
