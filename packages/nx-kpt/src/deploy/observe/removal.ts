import {
  type Identity,
  type KubeObject,
  identityKey,
  identityOf,
} from '../../kubernetes/object.ts';
import { scopeName } from '../../package/scope.ts';
import { lazy, remember } from '../../support/collections.ts';
import type { Inventory } from '../inventory/inventory.ts';
import type { ClusterClient } from '../inventory/store.ts';
import { isTerminating, ownerOf, uidOf } from '../model/live.ts';
import type { DeployUnit } from '../unit.ts';
import { contentsOf, dependentsOf, possibleDependentsIn } from './cascade.ts';
import type { InventorySet } from './inventories.ts';
import type { Candidate } from './observation.ts';
import { findUsers } from './users.ts';

export interface CandidateQuery {
  /** The inventories that are to drop the entries. */
  readonly inventories: InventorySet;
  readonly entries: readonly Identity[];
  /** The objects that stay declared. One of them may be an entry under another API group. */
  readonly declared?: readonly KubeObject[];
  /** Inventories that this run deletes. */
  readonly beingDeleted?: InventorySet;
}

/** Other inventories may have come to list an object since the run began. */
const INVENTORY_AGE_MILLISECONDS = 2000;

/** The objects of some entries that are still their inventories' own, with what depends on each. */
export async function findCandidates(
  unit: ClusterClient & Pick<DeployUnit, 'inventory'>,
  { inventories, entries, declared = [], beingDeleted }: CandidateQuery,
): Promise<Candidate[]> {
  const { cluster } = unit;
  const objects = await cluster.read(entries);
  const declaredUids = new Set(declared.map(uidOf));
  const owned = entries.flatMap((identity) => {
    const live = objects.get(identityKey(identity));
    if (!live || isTerminating(live) || declaredUids.has(uidOf(live))) return [];
    return inventories.ids.has(ownerOf(live) ?? '-') ? { identity, live } : [];
  });
  if (owned.length === 0) return [];

  const { namespace, owner: self } = unit.inventory;
  const since = performance.now() - INVENTORY_AGE_MILLISECONDS;
  const known = await unit.inventories.load(namespace, since);
  const stays = ({ id }: Inventory): boolean =>
    !inventories.ids.has(id) && !beingDeleted?.ids.has(id);
  const isOtherScope = ({ owner }: Inventory): boolean =>
    owner?.workspace === self.workspace && scopeName(owner) !== scopeName(self);
  const isListed = (object: KubeObject): boolean =>
    declaredUids.has(uidOf(object)) || known.listing(identityKey(identityOf(object))).some(stays);
  const listedElsewhere = lazy(() =>
    known
      .all()
      .filter(stays)
      .flatMap((it) => it.entries),
  );

  const users = await findUsers(
    cluster,
    owned.map(({ identity }) => identity),
  );
  const possibleDependents = new Map<string, Promise<KubeObject[]>>();
  const candidateOf = async ({ identity, live }: (typeof owned)[number]): Promise<Candidate> => {
    const nearby = await remember(possibleDependents, identity.namespace, async () => [
      ...(await possibleDependentsIn(cluster, identity.namespace)),
      ...declared,
    ]);
    const cascade = [
      ...(await contentsOf(cluster, live, listedElsewhere)),
      ...dependentsOf(live, nearby),
    ];
    const key = identityKey(identity);
    return {
      identity,
      live,
      listedBy: known.listing(key).filter(stays).filter(isOtherScope),
      cascade: cascade.map((object) => ({ object, isListed: isListed(object) })),
      users: users.get(key) ?? [],
    };
  };
  return Promise.all(owned.map(candidateOf));
}
