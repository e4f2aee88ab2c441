import { type Identity, type Resource, identityKey } from '../../kubernetes/object.ts';
import { groupBy } from '../../support/collections.ts';
import { formatLocation } from '../../support/diagnostic.ts';
import { type Inventory, provenanceOfEntry } from '../inventory/inventory.ts';
import { type Provenance, describeProvenance } from '../inventory/provenance.ts';
import type { DeployUnit } from '../unit.ts';
import type { ClusterPackages } from './cluster-packages.ts';
import type { InventorySet } from './inventories.ts';
import type { Checkout, OtherPackages } from './other-packages.ts';

/** Why objects are deleted. Each guard says on which occasions it holds. */
export type Occasion = 'prune' | 'rollback' | 'undo' | 'destroy' | 'orphans' | 'replace' | 'hook';

/**
 * For each of some entries that this checkout cannot show to be its own to delete, by its key, the
 * reason. A prune needs git's history to show the object removed. A rollback may delete what the
 * last apply declared, and `destroy` all that its inventory lists.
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
      const doubt = await findDoubt(checkout, unit, applied, occasion);
      const owner = inventory.owner ?? unit.inventory.owner;
      let proven: readonly Identity[] = [];
      if (doubt === undefined) {
        if (occasion === 'prune' || occasion === 'orphans')
          proven = await checkout.seenRemoved(
            applied,
            owner,
            group,
            unit.cluster.context.namespace,
          );
        else if (occasion === 'destroy' || applied === inventory.provenance) proven = group;
      }
      const unproven = new Set(group);
      for (const entry of proven) unproven.delete(entry);
      if (unproven.size === 0) continue;
      const reason = `${doubt ?? explainUnseen(checkout, applied, occasion)}; --force-prune deletes it`;
      for (const entry of unproven) reasons.set(identityKey(entry), reason);
    }
  }
  return reasons;
}

/** Why nothing of an earlier apply may be deleted, whatever git's history shows of its objects. */
async function findDoubt(
  checkout: Checkout,
  { scope }: DeployUnit,
  applied: Provenance,
  occasion: Occasion,
): Promise<string | undefined> {
  const repository = checkout.repositoryOf(applied);
  const source = `it was applied from ${describeProvenance(applied)}`;
  if (repository === 'other') return 'another repository applied it';
  if (repository === 'unknown')
    return `${source}, and ${checkout.historyProblem() ?? 'from a clone with other remotes'}`;
  // An instance is destroyed from the main branch, which never had its commit.
  const isOlder =
    occasion === 'destroy' &&
    scope.instance === undefined &&
    (await checkout.standingTo(applied)) === 'behind';
  return isOlder ? `${source}, and this checkout is older than that` : undefined;
}

function explainUnseen(checkout: Checkout, applied: Provenance, occasion: Occasion): string {
  const source = `it was applied from ${describeProvenance(applied)}`;
  if (occasion === 'rollback') return `${source}, and is no part of what is rolled back`;
  return `${source}, and ${checkout.historyProblem() ?? 'this checkout has not seen it removed'}`;
}

/** The same for entries that some package still declares, and that only a kubeconfig's default namespace has left behind. */
export function findMisplaced(
  unit: DeployUnit,
  { inventories }: InventorySet,
  packages: ClusterPackages,
): (readonly [key: string, reason: string])[] {
  if (packages.readable.length === 0) return [];
  return inventories.flatMap((inventory) =>
    inventory.entries.flatMap((entry) => {
      const resource = isInFormerNamespace(unit, inventory, entry) && packages.findUnplaced(entry);
      return resource ? [[identityKey(entry), leavesItsNamespace(resource)] as const] : [];
    }),
  );
}

/** Why the copy of a resource in another namespace is kept. */
export function leavesItsNamespace(resource: Resource): string {
  return `${formatLocation(resource)} leaves its namespace to the context; give it one to prune this copy`;
}

/** Whether an entry is in what was the kubeconfig's default namespace when it was applied, and no longer is. */
export function isInFormerNamespace(
  { cluster }: DeployUnit,
  inventory: Inventory,
  entry: Identity,
): boolean {
  const { namespace } = provenanceOfEntry(inventory, entry);
  return entry.namespace === namespace && namespace !== cluster.context.namespace;
}
