import { type Scope, scopeName } from '../../package/scope.ts';
import { remember } from '../../support/collections.ts';
import { DiagnosticError, attemptAsync } from '../../support/diagnostic.ts';
import type { DeployUnit, Package } from '../unit.ts';
import {
  type ClusterPackage,
  ClusterPackages,
  type UnreadablePackage,
} from './cluster-packages.ts';
import { inventoriesOf } from './inventories.ts';
import { type OtherPackages, packageOf } from './other-packages.ts';

export interface ClusterPackagesOptions {
  /** Leaves out the units of this run, which is destroying them. */
  readonly exceptRun?: boolean;
  /** Environments to treat like the unit's own. */
  readonly alsoIn?: readonly Scope[];
}

/**
 * All that is meant to be on a unit's cluster: the packages of its scope, itself included, and those
 * of other environments that have been applied there. It renders every package once, so ask late.
 */
export function findClusterPackages(
  others: OtherPackages,
  unit: DeployUnit,
  options: ClusterPackagesOptions = {},
): Promise<ClusterPackages> {
  const { name, server } = unit.cluster.context;
  const key = JSON.stringify([scopeName(unit.scope), name, server, options]);
  return remember(others.shared(createCache), key, () => readAll(others, unit, options));
}

function createCache(): Map<string, Promise<ClusterPackages>> {
  return new Map();
}

async function readAll(
  others: OtherPackages,
  unit: DeployUnit,
  { exceptRun, alsoIn = [] }: ClusterPackagesOptions,
): Promise<ClusterPackages> {
  const leaving = new Set(exceptRun ? await others.unitsInRun() : []);
  const readable: ClusterPackage[] = [];
  const unreadable: UnreadablePackage[] = (await others.incompletePackages()).map((it) => ({
    reason: it.reason,
    mayDeclare: (name) => it.mayDeclare(name),
  }));
  const add = async ({ name }: Package, scope: Scope): Promise<void> => {
    const other = await others.unit(name, scope);
    if (leaving.has(other)) return;
    const declarations = await others.declarationsOf(other);
    const isUsable = !((await attemptAsync(() => inventoriesOf(others, other))) instanceof Error);
    readable.push({ name, declarations, inventory: isUsable ? other.inventory : undefined });
  };

  for (const scope of [unit.scope, ...alsoIn]) {
    for (const found of others.packagesIn(scope.environment).values()) {
      const outcome = await attemptAsync(async () => {
        if (await others.goesTo(unit.cluster, found.name, scope)) await add(found, scope);
      });
      if (!(outcome instanceof DiagnosticError)) continue;
      const reason = `${found.name} is broken or not pulled`;
      unreadable.push({ reason, mayDeclare: (name) => others.mayDeclare(found, name) });
    }
  }

  // Where another environment cannot be rendered here as it is deployed, its inventory speaks for it.
  for (const { owner } of (await unit.inventories.load(unit.inventory.namespace)).all()) {
    if (!owner || owner.instance !== undefined) continue;
    const found = packageOf(others, owner);
    if (!found || [unit.scope, ...alsoIn].map(scopeName).includes(scopeName(owner))) continue;
    if (!others.hasRuntimeValues(found.name, owner)) await attemptAsync(() => add(found, owner));
  }
  return new ClusterPackages(readable, unreadable);
}
