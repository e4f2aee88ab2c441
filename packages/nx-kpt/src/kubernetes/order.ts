import { groupBy, remember } from '../support/collections.ts';
import { DiagnosticError, type Location, formatLocation } from '../support/diagnostic.ts';
import { stronglyConnected } from '../support/graph.ts';
import { type Need, needsOf, provisionsOf } from './needs.ts';
import type { Resource } from './object.ts';

/** What a package puts into a cluster, and what it needs from other packages. */
export interface ProvidesRequires {
  readonly provisions: readonly string[];
  readonly needs: readonly (Need & { readonly at: Location })[];
}

/** `from` comes after `to`. */
export interface Edge {
  readonly from: string;
  readonly to: string;
  /** What `from` needs, and the file that says so. */
  readonly reason: string;
  readonly at: Location;
}

export function providesRequiresOf(resources: readonly Resource[]): ProvidesRequires {
  const provisions = new Set(resources.flatMap(({ object }) => provisionsOf(object)));
  const needs = new Map<string, ProvidesRequires['needs'][number]>();
  for (const resource of resources) {
    for (const need of needsOf(resource)) {
      const at = { file: resource.file, line: resource.line };
      if (!provisions.has(need.key)) remember(needs, need.key, () => ({ ...need, at }));
    }
  }
  return { provisions: [...provisions], needs: [...needs.values()] };
}

/** The edges among packages, by name, that deploy to one cluster. */
export function inferEdges(packages: ReadonlyMap<string, ProvidesRequires>): Edge[] {
  const providers = new Map<string, string[]>();
  for (const [name, { provisions }] of packages) {
    for (const key of provisions) remember(providers, key, () => []).push(name);
  }
  return [...packages].flatMap(([from, { needs }]) =>
    needs.flatMap(({ key, description, at }) =>
      (providers.get(key) ?? []).map((to) => ({ from, to, reason: description, at })),
    ),
  );
}

/** For each package that is on a cycle, the error that lists the cycle's edges. */
export function findCycles(edges: readonly Edge[]): Map<string, DiagnosticError> {
  const outgoing = groupBy(edges, ({ from }) => from);
  const groups = stronglyConnected(outgoing.keys(), (name) =>
    (outgoing.get(name) ?? []).map(({ to }) => to),
  );
  const cycles = new Map<string, DiagnosticError>();
  for (const group of groups.filter(({ length }) => length > 1)) {
    const lines = group
      .flatMap((name) => outgoing.get(name) ?? [])
      .filter(({ to }) => group.includes(to))
      .map(
        ({ from, to, reason, at }) => `  ${formatLocation(at)}: ${from} needs ${reason} from ${to}`,
      );
    const problem = new DiagnosticError(
      'package-cycle',
      `these packages wait for each other:\n${lines.join('\n')}`,
      { remedy: 'Move what one of them needs into that package, or into a package of its own.' },
    );
    for (const name of group) cycles.set(name, problem);
  }
  return cycles;
}
