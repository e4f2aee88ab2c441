import { DiagnosticError } from '../support/diagnostic.ts';
import type { Git } from '../upstream/git/run.ts';

/** The commit that a change is compared with. */
export interface BaseCommit {
  readonly ref: string;
  readonly id: string;
  /** False where git finds none, as in a shallow clone. The id is then the ref's own. */
  readonly isMergeBase: boolean;
}

/** Where the checked-out branch left `ref`, so that what was merged since is not shown as undone. */
export async function findBaseCommit(git: Git, ref: string): Promise<BaseCommit> {
  const verify = ['rev-parse', '--verify', '--quiet', '--end-of-options'];
  const named = await git.ask([...verify, `${ref}^{commit}`]);
  if (named === undefined) {
    throw new DiagnosticError('base-unknown', `this clone has no commit "${ref}".`, {
      remedy: 'Check --base, or fetch it. In CI, clone with the whole history.',
    });
  }
  const mergeBase = await git.ask(['merge-base', named, 'HEAD']);
  return { ref, id: mergeBase ?? named, isMergeBase: mergeBase !== undefined };
}
