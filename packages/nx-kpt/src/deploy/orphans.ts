import { describeIdentity } from '../kubernetes/object.ts';
import { scopeName } from '../package/scope.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { type Inventory, type InventoryOwner, pathOf } from './inventory/inventory.ts';
import { type Outcome, outcomeOf } from './model/changes.ts';
import type { ChangeOptions } from './model/options.ts';
import { replanning } from './model/outdated.ts';
import { inventorySet } from './observe/inventories.ts';
import { type OtherPackages, packageOf } from './observe/other-packages.ts';
import type { Removal } from './plan/plan.ts';
import { protectedData } from './plan/prune-guards/data.ts';
import { PRUNE_GUARDS } from './plan/removals.ts';
import { removeInventories } from './remove.ts';
import type { DeployUnit } from './unit.ts';

export type Orphan = Inventory & { readonly owner: InventoryOwner };

export interface OrphanOptions extends ChangeOptions {
  readonly pruneProtected: boolean;
}

/**
 * The inventories on a package's cluster whose own package has left the repository. They are those
 * of its scope, and of environments that no longer exist.
 */
export async function findOrphans(others: OtherPackages, unit: DeployUnit): Promise<Orphan[]> {
  const { namespace, owner: self } = unit.inventory;
  const orphans = (await unit.inventories.load(namespace))
    .all()
    .filter((it): it is Orphan => it.owner?.workspace === self.workspace)
    .filter(
      ({ owner }) =>
        scopeName(owner) === scopeName(self) || !others.environments.includes(owner.environment),
    )
    .filter(
      (it) => !packageOf(others, it.owner) && !others.choicesIn(unit.scope).byPath.has(pathOf(it)),
    );
  if (orphans.length === 0) return [];
  const incomplete = await others.incompletePackages();
  return orphans.filter(({ owner }) => !incomplete.some((it) => it.isProject(owner.project)));
}

/** Prunes the objects of all orphans as one set, since they may well need each other. */
export function deleteOrphans(
  others: OtherPackages,
  unit: DeployUnit,
  options: OrphanOptions,
): Promise<Outcome> {
  return outcomeOf((report) =>
    replanning(async () => {
      const orphans = await findOrphans(others, unit);
      // An environment that is gone may have been renamed to any of the others.
      const isAnyRemoved = orphans.some(
        ({ owner }) => owner.environment !== unit.scope.environment,
      );
      const alsoIn = others.environments
        .filter((environment) => isAnyRemoved && environment !== unit.scope.environment)
        .map((environment) => ({ environment }));

      const guards = options.pruneProtected ? PRUNE_GUARDS : [...PRUNE_GUARDS, protectedData];
      const request = {
        inventories: inventorySet(orphans),
        guards,
        isAllOrNothing: false,
        staying: { alsoIn },
      };
      const plan = await removeInventories(unit, request, others, { ...options, report });
      if (!options.dryRun) failIfAnyStays(plan.steps);
    }),
  );
}

function failIfAnyStays(steps: readonly Removal[]): void {
  const kept = steps.filter(({ action }) => action === 'keep');
  if (kept.length === 0) return;
  const names = kept.map(({ identity }) => describeIdentity(identity)).join(', ');
  throw new DiagnosticError('orphans-kept', `not everything was deleted: ${names}.`, {
    remedy: 'See the reasons above. Their inventories stay, so this command can finish later.',
  });
}
