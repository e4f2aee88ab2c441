import { groupBy } from '../support/collections.ts';
import { stringAt } from '../yaml/value.ts';
import { managerEntriesOf } from './fields/managers.ts';
import type { Commit, Inventory, InventoryOwner } from './inventory/inventory.ts';
import type { ClusterClient } from './inventory/store.ts';
import { type Outcome, outcomeOf } from './model/changes.ts';
import type { ChangeOptions } from './model/options.ts';
import { replanning } from './model/outdated.ts';
import { inventorySet } from './observe/inventories.ts';
import type { OtherPackages } from './observe/other-packages.ts';
import { DESTROY_GUARDS } from './plan/removals.ts';
import { removeInventories } from './remove.ts';

/** Where to look for the instances of an environment. It takes no package to say so. */
export interface InstanceQuery extends Pick<InventoryOwner, 'workspace' | 'environment'> {
  readonly clients: readonly ClusterClient[];
  /** Is searched for a user who may not list inventories in every namespace. */
  readonly namespace: string;
  /** Chooses one instance by its name. */
  readonly instance?: string;
  /** Chooses those that have not been applied for this many seconds. */
  readonly olderThan?: number;
}

export interface Instance {
  readonly name: string;
  /** The seconds since any of its inventories was last written, by the API server's clock. */
  readonly age: number;
  /** The commit of the package that was applied last. */
  readonly commit: Commit | undefined;
  readonly inventories: readonly {
    readonly client: ClusterClient;
    readonly inventory: Inventory;
  }[];
}

/** The chosen instances that the clusters have, by name. Only their inventories are read. */
export async function findInstances(query: InstanceQuery, since = 0): Promise<Instance[]> {
  const found = await Promise.all(
    query.clients.map(async (client) =>
      (await client.inventories.load(query.namespace, since)).all().flatMap((inventory) => {
        const { workspace, environment, instance: name } = inventory.owner ?? {};
        if (workspace !== query.workspace || environment !== query.environment || !name) return [];
        const age = Math.max(client.cluster.now() - lastWritten(inventory), 0) / 1000;
        return { name, age, client, inventory };
      }),
    ),
  );
  const newestFirst = found.flat().toSorted((left, right) => left.age - right.age);
  return [...groupBy(newestFirst, ({ name }) => name)]
    .map(([name, inventories]) => ({
      name,
      age: inventories[0]?.age ?? 0,
      commit: inventories[0]?.inventory.commit,
      inventories,
    }))
    .filter(({ name, age }) => name === (query.instance ?? name) && age >= (query.olderThan ?? 0))
    .toSorted((left, right) => left.name.localeCompare(right.name, 'en', { numeric: true }));
}

/** Deletes all that an instance's inventories list, as one set on each cluster. */
export function destroyInstance(
  query: InstanceQuery,
  { name }: Instance,
  others: OtherPackages,
  options: ChangeOptions,
): Promise<Outcome> {
  const scope = { environment: query.environment, instance: name };
  const owner = { ...scope, workspace: query.workspace, project: '' };
  return outcomeOf((report) =>
    replanning(async () => {
      // Once something is deleted, the instance's age is that of our own lock.
      const olderThan = report.changes.length > 0 ? 0 : (query.olderThan ?? 0);
      const [latest] = await findInstances(
        { ...query, instance: name, olderThan: 0 },
        performance.now(),
      );
      if (latest && latest.age < olderThan) {
        report.warn('it has just been applied, so it stays.');
        return;
      }

      for (const [client, members] of groupBy(latest?.inventories ?? [], (it) => it.client)) {
        const inventory = { namespace: query.namespace, name, id: '', owner };
        const inventories = inventorySet(members.map((it) => it.inventory));
        // None of its packages stays. What others share with it, their inventories list.
        const request = { inventories, guards: DESTROY_GUARDS, isAllOrNothing: true };
        await removeInventories({ ...client, name, root: '.', scope, inventory }, request, others, {
          ...options,
          report,
        });
      }
    }),
  );
}

function lastWritten({ object }: Inventory): number {
  const times = managerEntriesOf(object)
    .filter(({ subresource }) => subresource === undefined)
    .flatMap((entry) => stringAt(entry, 'time') ?? []);
  return Date.parse(
    times.toSorted().at(-1) ?? stringAt(object, 'metadata', 'creationTimestamp') ?? '',
  );
}
