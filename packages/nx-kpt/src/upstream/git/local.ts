import { lazy } from '../../support/collections.ts';
import { type Refs, parseRefs } from './refs.ts';
import { type Repository, findObject } from './repository.ts';
import type { Git } from './run.ts';

/** The checkout that the workspace is in, as an upstream. It is only read. */
export class LocalRepository implements Repository {
  readonly git: Git;
  readonly name = 'this repository';
  readonly isLocal = true;

  constructor(git: Git) {
    this.git = git;
  }

  readonly refs = lazy(async (): Promise<Refs> => {
    const listing = await this.git.ask(['show-ref', '--head', '--dereference']);
    const refs = parseRefs(listing ?? '');
    // Also offer `origin/main` as `main`, since CI checks out a commit and no branch.
    const fromOrigin = [...refs]
      .filter(([name]) => /^refs\/remotes\/origin\/(?!HEAD$)/.test(name))
      .map(([name, commit]) => [name.replace('remotes/origin', 'heads'), commit] as const);
    return new Map([...fromOrigin, ...refs]);
  });

  fetchCommit(commit: string): Promise<string | undefined> {
    return findObject(this.git, commit, 'commit');
  }
}
