import { type Edge, type ProvidesRequires, inferEdges } from '../../kubernetes/order.ts';
import { groupBy } from '../../support/collections.ts';
import type { DeployUnit } from '../unit.ts';

/** By name, the packages, libraries too, that the project graph puts before each package. */
export type Dependencies = ReadonlyMap<string, readonly string[]>;

/** The edges among units, by name. Only those on one cluster order each other. */
export function edgesAmong(
  units: Iterable<readonly [DeployUnit, { readonly providesRequires: ProvidesRequires }]>,
): Edge[] {
  const byCluster = groupBy(units, ([{ cluster }]) => cluster.context.server);
  return [...byCluster.values()].flatMap((members) =>
    inferEdges(new Map(members.map(([{ name }, it]) => [name, it.providesRequires]))),
  );
}
