import { type Identity, identityKey } from '../../kubernetes/object.ts';
import { groupBy } from '../../support/collections.ts';
import { formatLocation } from '../../support/diagnostic.ts';
import { provenanceOfEntry } from '../inventory/inventory.ts';
import { type Provenance, describeProvenance } from '../inventory/provenance.ts';
import type { DeployUnit } from '../unit.ts';
import type { ClusterPackages } from './cluster-packages.ts';
import type { InventorySet } from './inventories.ts';
import type { Checkout, OtherPackages } from './other-packages.ts';

/** Why objects are deleted. Each guard says on which occasions it holds. */
export type Occasion = 'prune' | 'rollback' | 'undo' | 'destroy' | 'orphans' | 'replace' | 'hook';

const FORCE = '--force-prune deletes it';
const FETCH_HISTORY = 'this clone is shallow and needs its history (git fetch --unshallow)';

/**
 * For each of some entries that this checkout cannot show to be its own to delete, by its key, the
 * reason. A prune needs git's history to show the object removed. `destroy` names the package and a
 * rollback names the revision, so those need only be of the same repository and the same history.
 */
export async function findUnproven(
  { checkout }: OtherPackages,
  unit: DeployUnit,
  { inventories }: InventorySet,
  entries: readonly Identity[],
  occasion: Occasion,
): Promise<Map<string, string>> {
  const reasons = new Map<string, string>();
  const asked = new Set(entries.map(identityKey));
  for (const inventory of occasion === 'undo' ? [] : inventories) {
    const own = inventory.entries.filter((entry) => asked.has(identityKey(entry)));
    for (const [applied, group] of groupBy(own, (entry) => provenanceOfEntry(inventory, entry))) {
      const repository = checkout.repositoryOf(applied);
      const isNamed =
        occasion === 'destroy'
          ? repository === 'same'
          : occasion === 'rollback' && applied === inventory.provenance;
      if (isNamed && repository !== 'other') continue;
      const mayBeSeen = repository !== 'other' && (occasion === 'prune' || occasion === 'orphans');
      const seen = new Set(
        mayBeSeen
          ? await checkout.seenRemoved(
              applied,
              inventory.owner ?? unit.inventory.owner,
              group,
              unit.cluster.context.namespace,
            )
          : [],
      );
      const reason = explain(checkout, applied, repository, occasion);
      for (const entry of group) if (!seen.has(entry)) reasons.set(identityKey(entry), reason);
    }
  }
  return reasons;
}

function explain(
  checkout: Checkout,
  applied: Provenance,
  repository: 'same' | 'other' | 'unknown',
  occasion: Occasion,
): string {
  if (repository === 'other') return `another repository applied it; ${FORCE}`;
  const source = `it was applied from ${describeProvenance(applied)}`;
  if (occasion === 'rollback') return `${source}, and is no part of what is rolled back; ${FORCE}`;
  if (checkout.isShallow()) return `${source}, and ${FETCH_HISTORY}; ${FORCE}`;
  return `${source}, and this checkout has not seen ${occasion === 'destroy' ? 'that commit' : 'it removed'}; ${FORCE}`;
}

/** The same for entries that some package still declares, and that only a kubeconfig's default namespace has left behind. */
export function findMisplaced(
  { cluster }: DeployUnit,
  { inventories }: InventorySet,
  packages: ClusterPackages,
): [key: string, reason: string][] {
  if (packages.readable.length === 0) return [];
  return inventories.flatMap((inventory) =>
    inventory.entries.flatMap((entry) => {
      const { namespace } = provenanceOfEntry(inventory, entry);
      const hasChanged = entry.namespace === namespace && namespace !== cluster.context.namespace;
      const resource = hasChanged && packages.findUnplaced(entry);
      return resource
        ? [
            [
              identityKey(entry),
              `${formatLocation(resource)} leaves its namespace to the context; give it one to prune this copy`,
            ] as [string, string],
          ]
        : [];
    }),
  );
}
