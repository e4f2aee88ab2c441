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
import { ClusterPackages } from './cluster-packages.ts';
import { type ClusterPackagesOptions, findClusterPackages } from './find-cluster-packages.ts';
import type { InventorySet } from './inventories.ts';
import type { Candidate, RemovalObservation } from './observation.ts';
import type { OtherPackages } from './other-packages.ts';
import { type Occasion, findMisplaced, findUnproven } from './unproven.ts';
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

export interface RemovalQuery extends CandidateQuery {
  readonly occasion: Occasion;
  /** Which packages stay on the cluster, and can take objects over. By default none do. */
  readonly staying?: ClusterPackagesOptions;
}

/** Reads all that decides whether some entries' objects may be deleted. */
export async function observeRemoval(
  others: OtherPackages,
  unit: DeployUnit,
  query: RemovalQuery,
): Promise<RemovalObservation> {
  const { inventories, entries, beingDeleted, occasion, staying } = query;
  const candidates = await findCandidates(unit, query);
  const existing = new Set(candidates.map(({ identity }) => identityKey(identity)));
  const hasRecord = (key: string): boolean =>
    !existing.has(key) && inventories.inventories.some(({ steps }) => steps?.has(key));
  const records = entries.filter((entry) => hasRecord(identityKey(entry)));
  const toDecide = [...candidates.map(({ identity }) => identity), ...records];
  const clusterPackages =
    staying && toDecide.length > 0
      ? await findClusterPackages(others, unit, staying)
      : new ClusterPackages();
  const unproven = await findUnproven(others, unit, inventories, toDecide, occasion);
  const misplaced = occasion === 'destroy' ? [] : findMisplaced(unit, inventories, clusterPackages);
  return {
    entries,
    candidates,
    records,
    beingDeleted,
    occasion,
    clusterPackages,
    unproven: new Map([...unproven, ...misplaced]),
  };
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
  // An instance never inherits from a real environment.
  const isOtherScope = ({ owner }: Inventory): boolean =>
    owner?.workspace === self.workspace &&
    (owner.instance === undefined || self.instance !== undefined) &&
    scopeName(owner) !== scopeName(self);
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
