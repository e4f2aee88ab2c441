import type { Cluster } from '../cluster/cluster.ts';
import type { Resource } from '../kubernetes/object.ts';
import type { Declarations } from './declarations.ts';
import type { InventoryChoice } from './inventory/choice.ts';
import type { Scope } from './inventory/inventory.ts';
import type { InventoryStore } from './inventory/store.ts';
import type { Package } from './repository.ts';

/**
 * The unit of deployment: one package, in one environment and instance, on one cluster.
 * Each method does its work once.
 */
export interface PackageTarget extends Package {
  readonly scope: Scope;
  readonly cluster: Cluster;
  readonly inventories: InventoryStore;
  /** Fails if the project graph found the package on a cycle. */
  checkOrder(): void;
  inventory(): InventoryChoice;
  resources(): Promise<readonly Resource[]>;
  /** Only planning needs these, and so a key. */
  decryptedResources(): Promise<readonly Resource[]>;
  declarations(): Promise<Declarations>;
}

/** A cluster with its inventories, for work that needs no package. */
export type ClusterClient = Pick<PackageTarget, 'cluster' | 'inventories'>;

export function shareCluster(left: PackageTarget, right: PackageTarget): boolean {
  return left.cluster.context.server === right.cluster.context.server;
}
