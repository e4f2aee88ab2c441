import type { Commit } from '../../deploy/inventory/inventory.ts';
import type { Checkout } from '../../deploy/repository.ts';
import { findCheckout } from '../../package/checkout.ts';
import { lazy, remember } from '../../support/collections.ts';
import { findProgram } from '../../support/program.ts';
import { Git } from '../../upstream/git/run.ts';
import type { Workspace } from '../workspace.ts';

/** Asks git each question once, when it is first needed. Outside a checkout there are no answers. */
export function checkoutOf(workspace: Workspace): Checkout {
  const git = lazy(() =>
    findCheckout(workspace.root) && findProgram('git') ? new Git(workspace.root) : undefined,
  );
  const commit = lazy((): Commit | undefined => {
    const head = git()?.head();
    return (
      head && { id: head.id, time: new Date(head.seconds * 1000).toISOString().replace('.000', '') }
    );
  });

  const comparisons = new Map<string, Promise<boolean>>();
  const compare = async (other: Commit): Promise<boolean> => {
    const own = commit();
    if (!own || !/^[\da-f]+$/.test(other.id)) return false;
    const base = await git()?.ask(['merge-base', own.id, other.id]);
    if (base === own.id || base === other.id) return base === own.id;
    // This clone lacks the other commit, or the two are on different branches.
    return Date.parse(own.time) < Date.parse(other.time);
  };

  return {
    commit: () => Promise.resolve(commit()),
    isOlderThan: (other) => remember(comparisons, other.id, () => compare(other)),
    incompletePackages: lazy(async () => {
      const { findIncompletePackages } = await import('./incomplete-packages.ts');
      return findIncompletePackages(workspace, git());
    }),
  };
}
