import type { LiveObjects } from '../../cluster/cluster.ts';
import type { Identity, KubeObject, Resource } from '../../kubernetes/object.ts';
import type { Declarations } from '../declarations.ts';
import type { InventoryChoice } from '../inventory/choice.ts';
import type { Inventory, InventoryOwner } from '../inventory/inventory.ts';
import type { InventorySet, PackageInventories } from '../inventory/set.ts';
import type { ValueSources } from '../late-values/resolve.ts';
import type { Manifest } from '../manifests.ts';
import type { IncompletePackage } from '../repository.ts';
import type { Neighbours } from './neighbours.ts';

// All that the planner knows. observe/ gathers it, so that planning itself reads nothing.

export interface Observation {
  /** The package's folder. */
  readonly root: string;
  readonly inventory: InventoryChoice;
  readonly inventories: PackageInventories;
  readonly manifests: readonly Manifest[];
  /** Those of the manifests' objects that exist. */
  readonly live: LiveObjects;
  /** For each of those, by its key, the other inventories that list it or own it. */
  readonly claims: ReadonlyMap<string, readonly Claim[]>;
  /** The keys of the workloads that stop setting `replicas`, and that an autoscaler targets. */
  readonly autoscaled: ReadonlySet<string>;
  /** Set if any manifest has late values. */
  readonly valueSources?: ValueSources;
  /** By key, the `runDigest` with which a Job or hook last completed. */
  readonly runs: ReadonlyMap<string, string>;
  readonly removal: RemovalObservation;
}

/** Another inventory's claim to an object. */
export interface Claim {
  readonly id: string;
  /** It is missing if it has been deleted, or is in a namespace that we may not read. */
  readonly inventory?: Inventory;
  readonly owner?: InventoryOwner;
  /** Whether the object's annotation names this inventory. */
  readonly isOwner: boolean;
  readonly relation: 'same scope' | 'other scope' | 'removed environment' | 'foreign';
  /** Whether the package of that inventory has left this workspace. */
  readonly isOrphan?: boolean;
  readonly declaration?: ClaimDeclaration;
}

/** What the package of a claim declares now. A claim has none if it no longer declares the object. */
export type ClaimDeclaration =
  | { readonly state: 'unknown' }
  | {
      readonly state: 'declared';
      readonly resource: Resource;
      readonly isSameContent: boolean;
      readonly isSameCluster: boolean;
    };

/** The entries that some inventories are to drop. */
export interface RemovalObservation {
  readonly entries: readonly Identity[];
  /** Those of the entries whose objects exist, and are still those inventories' own. */
  readonly candidates: readonly Candidate[];
  /** The packages that stay on the cluster. */
  readonly neighbours: Neighbours;
  /** For a package that is being applied: what it declares, and whether it was read whole. */
  readonly declarations?: Declarations;
  readonly incomplete?: IncompletePackage;
  /** By UID, the manifests of the workloads whose rollout is awaited before anything is pruned. */
  readonly rollouts?: ReadonlyMap<string, KubeObject>;
  /** Inventories that this run deletes. */
  readonly beingDeleted?: InventorySet;
}

export interface Candidate {
  readonly identity: Identity;
  readonly live: KubeObject;
  /** The inventories of other environments and instances that list it. */
  readonly listedBy: readonly Inventory[];
  /** What the cluster would delete along with it. */
  readonly cascade: readonly CascadeObject[];
  /** Unfinished Pods, Jobs and ReplicaSets that need it. */
  readonly users: readonly User[];
}

export interface CascadeObject {
  readonly object: KubeObject;
  /** Whether an inventory that stays lists it, and will go on listing it. */
  readonly isListed: boolean;
}

export interface User {
  readonly object: KubeObject;
  /** Its own UID, and those of the controllers above it. */
  readonly lineage: readonly string[];
}
