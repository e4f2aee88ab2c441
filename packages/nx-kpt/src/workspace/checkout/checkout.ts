import type { Commit } from '../../deploy/inventory/inventory.ts';
import type { Checkout } from '../../deploy/observe/other-packages.ts';
import { findCheckout } from '../../package/checkout.ts';
import { lazy, remember } from '../../support/collections.ts';
import { findProgram } from '../../support/program.ts';
import { Git } from '../../upstream/git/run.ts';
import type { Workspace } from '../workspace.ts';

/** Asks git each question once, when it is first needed. Outside a checkout there are no answers. */
export class GitCheckout implements Checkout {
  readonly #workspace: Workspace;
  readonly #comparisons = new Map<string, Promise<boolean>>();

  readonly #git = lazy(() => {
    const { root } = this.#workspace;
    return findCheckout(root) && findProgram('git') ? new Git(root) : undefined;
  });

  readonly commit = lazy((): Commit | undefined => {
    const head = this.#git()?.head();
    return (
      head && { id: head.id, time: new Date(head.seconds * 1000).toISOString().replace('.000', '') }
    );
  });

  readonly incompletePackages = lazy(async () => {
    const { findIncompletePackages } = await import('./incomplete-packages.ts');
    return findIncompletePackages(this.#workspace, this.#git());
  });

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  isOlderThan(other: Commit): Promise<boolean> {
    return remember(this.#comparisons, other.id, async () => {
      const own = this.commit();
      if (!own || !/^[\da-f]+$/.test(other.id)) return false;
      const base = await this.#git()?.ask(['merge-base', own.id, other.id]);
      if (base === own.id || base === other.id) return base === own.id;
      // This clone lacks the other commit, or the two are on different branches.
      return Date.parse(own.time) < Date.parse(other.time);
    });
  }
}
