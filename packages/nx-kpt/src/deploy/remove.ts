import { describeIdentity } from '../kubernetes/object.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { deleteInventories } from './execute/delete-inventories.ts';
import { pathOf } from './inventory/inventory.ts';
import { waitForLock } from './inventory/lock.ts';
import { type Outcome, outcomeOf } from './model/changes.ts';
import type { ChangeOptions, Reporting } from './model/options.ts';
import { PlanOutdated, replanning } from './model/outdated.ts';
import { ClusterPackages } from './observe/cluster-packages.ts';
import {
  type ClusterPackagesOptions,
  findClusterPackages,
} from './observe/find-cluster-packages.ts';
import { type InventorySet, inventoriesOf } from './observe/inventories.ts';
import type { OtherPackages } from './observe/other-packages.ts';
import { findCandidates } from './observe/removal.ts';
import type { RemovalPlan } from './plan/plan.ts';
import type { PruneGuard } from './plan/prune-guards/guard.ts';
import { DESTROY_GUARDS, planRemovals } from './plan/removals.ts';
import type { DeployUnit } from './unit.ts';

/** Some inventories that are to go, with their objects. */
export interface RemovalRequest {
  readonly inventories: InventorySet;
  /** All the inventories that this run deletes, if there are more. */
  readonly beingDeleted?: InventorySet;
  readonly guards: readonly PruneGuard[];
  /** Whether nothing is deleted if any object has to stay. */
  readonly isAllOrNothing: boolean;
  /** Which packages stay on the cluster, and can take objects over. By default none do. */
  readonly staying?: ClusterPackagesOptions;
}

/** Deletes what a package's inventory lists, and then the inventory. It renders only other packages. */
export function destroyUnit(
  unit: DeployUnit,
  beingDeleted: InventorySet,
  others: OtherPackages,
  options: ChangeOptions,
): Promise<Outcome> {
  return outcomeOf((report) =>
    replanning(async () => {
      const inventories = await inventoriesOf(others, unit);
      const request = {
        inventories,
        beingDeleted,
        guards: DESTROY_GUARDS,
        isAllOrNothing: true,
        staying: { exceptRun: true },
      };
      await removeInventories(unit, request, others, { ...options, report });
    }),
  );
}

/**
 * The one removal of `destroy`, `orphans` and `instances`. It throws `PlanOutdated` if one of the
 * inventories has changed since it was read.
 */
export async function removeInventories(
  unit: DeployUnit,
  request: RemovalRequest,
  others: OtherPackages,
  options: Reporting<ChangeOptions>,
): Promise<RemovalPlan> {
  const { inventories, beingDeleted = inventories, guards, staying } = request;
  for (const inventory of options.dryRun ? [] : inventories.inventories) {
    if (await waitForLock(unit, inventory, options))
      throw new PlanOutdated(`another run changed the inventory ${pathOf(inventory)}.`);
  }
  const entries = [...inventories.entries.values()];
  const candidates = await findCandidates(unit, { inventories, entries, beingDeleted });
  const clusterPackages =
    staying && candidates.length > 0
      ? await findClusterPackages(others, unit, staying)
      : new ClusterPackages();
  const plan = planRemovals({ entries, candidates, clusterPackages, beingDeleted }, guards);
  if (request.isAllOrNothing) refuseIfAnyStays(plan);
  await deleteInventories(unit, inventories.inventories, plan, options);
  return plan;
}

function refuseIfAnyStays({ steps }: RemovalPlan): void {
  const lines = steps
    .filter(({ action }) => action === 'keep')
    .map(({ identity, reason = '' }) => `${describeIdentity(identity)}: ${reason}`);
  if (lines.length === 0) return;
  throw new DiagnosticError(
    'destroy-in-use',
    ['nothing was deleted, because other packages use:', ...lines].join('\n  '),
    { remedy: 'Destroy those packages too, in the same run or before it.' },
  );
}
