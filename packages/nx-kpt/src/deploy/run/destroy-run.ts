import type { Cluster } from '../../cluster/cluster.ts';
import type { Resource } from '../../kubernetes/object.ts';
import { type ProvidesRequires, providesRequiresOf } from '../../kubernetes/order.ts';
import { lazy, remember } from '../../support/collections.ts';
import { DiagnosticError, attemptAsync, messageOf } from '../../support/diagnostic.ts';
import { reachableFrom } from '../../support/graph.ts';
import { destroyPackage } from '../destroy.ts';
import { type InventorySet, inventoriesOf, inventorySet } from '../inventory/set.ts';
import { findNeighbours } from '../observe/neighbours.ts';
import type { ChangeOptions } from '../options.ts';
import type { Neighbours } from '../plan/neighbours.ts';
import { type Outcome, outcomeOf } from '../report/changes.ts';
import { type PackageTarget, shareCluster } from '../target.ts';
import { type Run, edgesAmong } from './run.ts';

type OptionsOf = (target: PackageTarget) => ChangeOptions;

/** Deletes what the packages of a run applied, each once, dependents first. */
export class DestroyRun {
  readonly #run: Run;
  readonly #optionsOf: OptionsOf;
  readonly #inventories = new Map<PackageTarget, Promise<InventorySet>>();
  readonly #outcomes = new Map<PackageTarget, Promise<Outcome>>();
  readonly #neighbours = new Map<Cluster, Promise<Neighbours>>();
  readonly #beingDeleted = new Map<string, Promise<InventorySet>>();
  readonly #dependents = lazy(() => this.#findDependents());

  constructor(run: Run, optionsOf: OptionsOf) {
    this.#run = run;
    this.#optionsOf = optionsOf;
  }

  /** Nx orders no destroy tasks, so this also destroys dependents whose task is another process. */
  destroy(target: PackageTarget): Promise<Outcome> {
    return remember(this.#outcomes, target, () =>
      outcomeOf(async (reporter) => {
        const options = { ...this.#optionsOf(target), ...reporter };
        await this.#destroyDependents(target);
        await destroyPackage(this.#run.targets, target, options, {
          beingDeleted: await this.#beingDeletedWith(target),
          neighbours: () => this.#neighboursOf(target),
        });
      }),
    );
  }

  async #destroyDependents(target: PackageTarget): Promise<void> {
    const dependents = [...((await this.#dependents()).get(target) ?? [])];
    const outcomes = await Promise.all(dependents.map((dependent) => this.destroy(dependent)));
    const failed = outcomes.findIndex(({ failure }) => failure);
    if (failed === -1) return;
    const reason = messageOf(outcomes[failed]?.failure);
    throw new DiagnosticError(
      'dependency-failed',
      `its dependent ${dependents[failed]?.name ?? ''} must go first, and failed:\n${reason}`,
    );
  }

  /** The packages that stay can take objects over. */
  #neighboursOf(target: PackageTarget): Promise<Neighbours> {
    const { targets, planned } = this.#run;
    return remember(this.#neighbours, target.cluster, () =>
      findNeighbours(targets, target, { except: new Set(planned) }),
    );
  }

  #beingDeletedWith(target: PackageTarget): Promise<InventorySet> {
    return remember(this.#beingDeleted, target.cluster.context.server, async () => {
      const others = this.#run.planned.filter((other) => shareCluster(other, target));
      const sets = await Promise.all(others.map((other) => this.#inventoriesOf(other)));
      return inventorySet(sets.flatMap(({ inventories }) => inventories));
    });
  }

  /** Whatever is wrong with a package's inventory fails its own task, and no other. */
  #inventoriesOf(target: PackageTarget): Promise<InventorySet> {
    return remember(this.#inventories, target, async () => {
      const set = await attemptAsync(() => inventoriesOf(this.#run.targets, target));
      return set instanceof DiagnosticError ? inventorySet([]) : set;
    });
  }

  /** By what the objects in the cluster need, then by the graph, and with no cycle. */
  async #findDependents(): Promise<Map<PackageTarget, Set<PackageTarget>>> {
    const { planned, dependenciesOf } = this.#run;
    const byName = new Map(planned.map((target) => [target.name, target]));
    const since = performance.now();
    const packages = await Promise.all(
      planned.map(
        async (target) => [target, await this.#liveProvidesRequires(target, since)] as const,
      ),
    );
    const inGraph = planned.flatMap(({ name: from }) =>
      [...reachableFrom(from, dependenciesOf)].map((to) => ({ from, to })),
    );

    const dependents = new Map<PackageTarget, Set<PackageTarget>>();
    for (const { from, to } of [...edgesAmong(packages), ...inGraph]) {
      const [dependent, needed] = [byName.get(from), byName.get(to)];
      if (!dependent || !needed || dependents.get(needed)?.has(dependent)) continue;
      if (reachableFrom(dependent, (it) => dependents.get(it) ?? []).has(needed)) continue;
      remember(dependents, needed, () => new Set()).add(dependent);
    }
    return dependents;
  }

  async #liveProvidesRequires(target: PackageTarget, since: number): Promise<ProvidesRequires> {
    const { entries, inventories } = await this.#inventoriesOf(target);
    const providesRequires = await attemptAsync(async () => {
      const live = await target.cluster.read([...entries.values()], since);
      const objects = [...live.values(), ...inventories.map(({ object }) => object)];
      return providesRequiresOf(objects.map((object): Resource => ({ object, file: target.root })));
    });
    // The package's own task makes the same read, and reports its failure.
    return providesRequires instanceof DiagnosticError ? providesRequiresOf([]) : providesRequires;
  }
}
