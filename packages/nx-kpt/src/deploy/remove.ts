import { describeIdentity } from '../kubernetes/object.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { deleteInventories } from './execute/delete-inventories.ts';
import { pathOf } from './inventory/inventory.ts';
import { waitForLock } from './inventory/lock.ts';
import { type Outcome, outcomeOf } from './model/changes.ts';
import type { ChangeOptions, Consent, Reporting } from './model/options.ts';
import { PlanOutdated, replanning } from './model/outdated.ts';
import type { ClusterPackagesOptions } from './observe/find-cluster-packages.ts';
import { type InventorySet, inventoriesOf } from './observe/inventories.ts';
import type { OtherPackages } from './observe/other-packages.ts';
import { observeRemoval } from './observe/removal.ts';
import { planRemovals } from './plan/deletion.ts';
import type { RemovalPlan } from './plan/plan.ts';
import type { DeployUnit } from './unit.ts';

export type RemovalOptions = ChangeOptions & Consent;

/** Some inventories that are to go, with their objects. */
export interface RemovalRequest {
  readonly inventories: InventorySet;
  /** All the inventories that this run deletes, if there are more. */
  readonly beingDeleted?: InventorySet;
  /** `destroy` deletes nothing if any object has to stay. */
  readonly occasion: 'destroy' | 'orphans';
  /** Which packages stay on the cluster, and can take objects over. By default none do. */
  readonly staying?: ClusterPackagesOptions;
}

/** Deletes what a package's inventory lists, and then the inventory. It renders only other packages. */
export function destroyUnit(
  unit: DeployUnit,
  beingDeleted: InventorySet,
  others: OtherPackages,
  options: RemovalOptions,
): Promise<Outcome> {
  return outcomeOf((report) =>
    replanning(async () => {
      const inventories = await inventoriesOf(others, unit);
      const request = {
        inventories,
        beingDeleted,
        occasion: 'destroy' as const,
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
  options: Reporting<RemovalOptions>,
): Promise<RemovalPlan> {
  const { inventories, beingDeleted = inventories } = request;
  for (const inventory of options.dryRun ? [] : inventories.inventories) {
    if (await waitForLock(unit, inventory, options))
      throw new PlanOutdated(`another run changed the inventory ${pathOf(inventory)}.`);
  }
  const entries = [...inventories.entries.values()];
  const observation = await observeRemoval(others, unit, { ...request, entries, beingDeleted });
  const plan = planRemovals(observation, options);
  if (request.occasion === 'destroy') refuseIfAnyStays(plan);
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
    ['nothing was deleted, because these must stay:', ...lines].join('\n  '),
    { remedy: 'Where other packages use them, destroy those too, in the same run or before it.' },
  );
}
