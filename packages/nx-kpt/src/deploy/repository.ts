import type { Cluster } from '../cluster/cluster.ts';
import type { Resource } from '../kubernetes/object.ts';
import type { Sources } from '../package/sources.ts';
import type { SecretMasker } from '../secrets/masker.ts';
import type { Commit, Scope } from './inventory/inventory.ts';

export interface Package {
  readonly name: string;
  /** Its folder. */
  readonly root: string;
}

/** All that deploying needs to know of a workspace. */
export interface Repository {
  readonly id: string;
  readonly sources: Sources;
  /** Masks all that the run prints. */
  readonly secrets: SecretMasker;
  readonly environments: readonly string[];
  readonly checkout: Checkout;
  /** Those that are deployed, so no libraries. */
  readonly packages: readonly Package[];
  isIn(found: Package, environment: string): boolean;
  resources(name: string, scope: Scope): Promise<readonly Resource[]>;
  /** A package's resources, with those that sops encrypted in plain text. Never store them. */
  decrypt(name: string, scope: Scope, resources: readonly Resource[]): Promise<readonly Resource[]>;
  /** Whether a variable or a build supplies a value, so that another run may render it otherwise. */
  hasRuntimeValues(name: string, scope: Scope): boolean;
  checkOrder(name: string, scope: Scope): void;
  /** The client for a package's context. Packages with the same context get the same client. */
  clusterOf(name: string, scope: Scope): Promise<Cluster>;
  inventoryNamespaceOf(name: string): string;
}

/** What git knows of the files that are being deployed. */
export interface Checkout {
  commit(): Promise<Commit | undefined>;
  isOlderThan(commit: Commit): Promise<boolean>;
  incompletePackages(): Promise<readonly IncompletePackage[]>;
}

/** A package that the repository has, and of which this checkout shows only a part, or nothing. */
export interface IncompletePackage {
  readonly root: string;
  /** Such as `apps/shop/db.yaml is outside the sparse checkout`. */
  readonly reason: string;
  /** Whether a project of this name may be that package. */
  isProject(name: string): boolean;
  /** Whether the files that are not shown may declare an object of this name. */
  mayDeclare(objectName: string): boolean;
}
