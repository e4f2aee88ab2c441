import { type ProvidesRequires, providesRequiresOf } from '../../kubernetes/order.ts';
import { DiagnosticError, attempt, attemptAsync } from '../../support/diagnostic.ts';
import { addUnlessCycle, reachableFrom } from '../../support/graph.ts';
import type { InventorySet } from '../observe/inventories.ts';
import type { DeployUnit } from '../unit.ts';
import { type Dependencies, edgesAmong } from './edges.ts';

/**
 * For each unit, those that must be removed before it: by what their objects in the cluster need,
 * then by the project graph. An edge that would close a cycle is left out.
 */
export async function findDependents(
  inventories: ReadonlyMap<DeployUnit, InventorySet>,
  dependencies: Dependencies,
): Promise<Map<DeployUnit, Set<DeployUnit>>> {
  const byName = new Map([...inventories.keys()].map((unit) => [unit.name, unit]));
  const since = performance.now();
  const live = await Promise.all(
    [...inventories].map(
      async ([unit, set]) =>
        [unit, { providesRequires: await readProvidesRequires(unit, set, since) }] as const,
    ),
  );
  const inGraph = [...byName.keys()].flatMap((from) =>
    [...reachableFrom(from, (name) => dependencies.get(name) ?? [])].map((to) => ({ from, to })),
  );
  const dependents = new Map<DeployUnit, Set<DeployUnit>>();
  for (const { from, to } of [...edgesAmong(live), ...inGraph]) {
    const [dependent, needed] = [byName.get(from), byName.get(to)];
    if (dependent && needed) addUnlessCycle(dependents, needed, dependent);
  }
  return dependents;
}

async function readProvidesRequires(
  { cluster, root }: DeployUnit,
  { entries, inventories }: InventorySet,
  since: number,
): Promise<ProvidesRequires> {
  const live = await attemptAsync(() => cluster.read([...entries.values()], since));
  // The unit's own task makes the same read, and reports its failure.
  if (live instanceof DiagnosticError) return providesRequiresOf([]);
  const objects = [...live.values(), ...inventories.map(({ object }) => object)];
  const found = attempt(() =>
    providesRequiresOf(objects.map((object) => ({ object, file: root }))),
  );
  return found instanceof DiagnosticError ? providesRequiresOf([]) : found;
}
