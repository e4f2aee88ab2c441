import type { Cluster } from '../cluster/cluster.ts';
import { DEFAULT_ENVIRONMENT } from '../package/output.ts';
import { createShared, groupBy, lazy, remember } from '../support/collections.ts';
import { DiagnosticError, attempt, attemptAsync } from '../support/diagnostic.ts';
import { Declarations, guessDeclarations } from './declarations.ts';
import { type InventoryChoice, chooseInventory } from './inventory/choice.ts';
import { type InventoryOwner, type Scope, pathOf, scopeKey } from './inventory/inventory.ts';
import { InventoryStore } from './inventory/store.ts';
import type { Package, Repository } from './repository.ts';
import type { PackageTarget } from './target.ts';

interface ChoiceIndex {
  readonly byId: ReadonlyMap<string, readonly InventoryChoice[]>;
  readonly byPath: ReadonlyMap<string, readonly InventoryChoice[]>;
}

/** A workspace's packages on their clusters. What it learns, it learns once for a whole run. */
export class DeploymentTargets {
  readonly repository: Repository;
  readonly shared = createShared();
  readonly #allPackages: ReadonlyMap<string, Package>;
  readonly #packages = new Map<string, ReadonlyMap<string, Package>>();
  readonly #stores = new Map<Cluster, InventoryStore>();
  readonly #targets = new Map<string, Promise<PackageTarget>>();
  readonly #choices = new Map<string, ChoiceIndex>();
  readonly #guesses = new Map<string, (objectName: string) => boolean>();

  constructor(repository: Repository) {
    this.repository = repository;
    this.#allPackages = new Map(repository.packages.map((it) => [it.name, it]));
  }

  target(name: string, { environment, instance }: Scope): Promise<PackageTarget> {
    const scope = { environment, instance };
    return remember(this.#targets, `${scopeKey(scope)}/${name}`, async () => {
      const found = this.#allPackages.get(name);
      if (!found) {
        throw new DiagnosticError(
          'package-is-library',
          `${name} is a library, which is deployed through its users.`,
          {
            remedy: 'To deploy it by itself, give its Kptfile the annotation nx-kpt.dev/type: app.',
          },
        );
      }
      const cluster = await this.repository.clusterOf(name, scope);
      const resources = lazy(() => this.repository.resources(name, scope));
      return {
        ...found,
        scope,
        cluster,
        inventories: remember(this.#stores, cluster, () => new InventoryStore(cluster)),
        resources,
        decryptedResources: lazy(async () =>
          this.repository.decrypt(name, scope, await resources()),
        ),
        checkOrder: () => this.repository.checkOrder(name, scope),
        inventory: lazy(() => this.#choose(found, scope)),
        declarations: lazy(
          async () => new Declarations(await resources(), cluster.context.namespace),
        ),
      };
    });
  }

  /** The packages' inventories with this id, on any cluster. A broken package has none. */
  choicesWithId(id: string, scope: Scope): readonly InventoryChoice[] {
    return this.#choicesIn(scope).byId.get(id) ?? [];
  }

  /** The same for this `pathOf`. */
  choicesAt(path: string, scope: Scope): readonly InventoryChoice[] {
    return this.#choicesIn(scope).byPath.get(path) ?? [];
  }

  /** Whether some package is set to use the inventory at this `pathOf`. */
  isChosen(path: string, scope: Scope): boolean {
    return this.choicesAt(path, scope).length > 0;
  }

  /** The declared environments, or else the one that stands for none. */
  get environments(): readonly string[] {
    const { environments } = this.repository;
    return environments.length > 0 ? environments : [DEFAULT_ENVIRONMENT];
  }

  /** Whether this workspace still deploys that package in that environment. */
  deploys(owner: InventoryOwner): boolean {
    return (
      owner.workspace === this.repository.id &&
      this.environments.includes(owner.environment) &&
      this.packagesIn(owner.environment).has(owner.project)
    );
  }

  /** For a package that does not render: whether its text leaves room for an object of a name. */
  mayDeclare({ root }: Package, objectName: string): boolean {
    const { sources } = this.repository;
    return remember(this.#guesses, root, () => guessDeclarations(sources, root))(objectName);
  }

  packageOf({ project, environment }: InventoryOwner): Package | undefined {
    return this.packagesIn(environment).get(project);
  }

  /** Whether a package may go to this cluster. A context that the kubeconfig lacks is another's. */
  async goesTo(cluster: Cluster, name: string, scope: Scope): Promise<boolean> {
    const other = await attemptAsync(() => this.repository.clusterOf(name, scope));
    if (!(other instanceof DiagnosticError)) return other.context.server === cluster.context.server;
    // A Kptfile that cannot be read may name any context.
    return other.at !== undefined;
  }

  /** By name. */
  packagesIn(environment: string): ReadonlyMap<string, Package> {
    return remember(
      this.#packages,
      environment,
      () =>
        new Map(
          this.repository.packages
            .filter((it) => this.repository.isIn(it, environment))
            .map((it) => [it.name, it]),
        ),
    );
  }

  #choicesIn(scope: Scope): ChoiceIndex {
    return remember(this.#choices, scopeKey(scope), () => {
      const all = [...this.packagesIn(scope.environment).values()]
        .map((it) => attempt(() => this.#choose(it, scope)))
        .filter((choice): choice is InventoryChoice => !(choice instanceof DiagnosticError));
      return { byId: groupBy(all, ({ id }) => id), byPath: groupBy(all, pathOf) };
    });
  }

  #choose({ name, root }: Package, { environment, instance }: Scope): InventoryChoice {
    const { id, sources } = this.repository;
    const owner = { workspace: id, project: name, environment, instance };
    return chooseInventory(sources, root, owner, this.repository.inventoryNamespaceOf(name));
  }
}
