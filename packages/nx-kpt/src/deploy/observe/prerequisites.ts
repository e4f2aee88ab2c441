import { hasHttpStatus } from '../../cluster/api-status-error.ts';
import { type Address, FIELD_MANAGER } from '../../cluster/cluster.ts';
import { dependenciesOf } from '../../kubernetes/needs.ts';
import {
  type Identity,
  type KubeObject,
  type Resource,
  describeIdentity,
  identityKey,
  identityOf,
} from '../../kubernetes/object.ts';
import { removalAdvice } from '../../kubernetes/removed-apis.ts';
import { scopedIdentityOf } from '../../kubernetes/scope.ts';
import { DiagnosticError, throwAll } from '../../support/diagnostic.ts';
import { poll } from '../../support/poll.ts';
import { type Value, equal, mappingsAt } from '../../yaml/value.ts';
import { recordedRuns } from '../inventory/runs.ts';
import { isTerminating, ownerOf } from '../live.ts';
import type { Manifest } from '../manifests.ts';
import type { ApplyOptions } from '../options.ts';
import { managersOf } from '../plan/fields/managers.ts';
import { waitUntilReady } from '../readiness/wait.ts';
import type { PackageTarget } from '../target.ts';
import type { DeploymentTargets } from '../targets.ts';
import { neighboursOf } from './neighbours.ts';

export interface ApplyContext {
  readonly targets: DeploymentTargets;
  readonly target: PackageTarget;
  readonly options: ApplyOptions;
}

/** Applies the package of this run that meets a need, if there is one, and says whether it did. */
export type Provide = (needKey: string) => Promise<boolean>;

/** An operator may install a CRD a moment after it is ready. */
const UNKNOWN_KIND_SECONDS = 15;

/** What a package needs from outside itself. Nothing of it is written until that is in place. */
export class Prerequisites {
  /** In a dry run: the keys of the needs that another package has yet to meet. */
  readonly pending = new Set<string>();
  readonly #context: ApplyContext;
  readonly #provide: Provide;

  constructor(context: ApplyContext, provide: Provide) {
    this.#context = context;
    this.#provide = provide;
  }

  async ensureKinds(): Promise<void> {
    const { target, options } = this.#context;
    const declarations = await target.declarations();
    const samples = new Map(
      (await target.resources())
        .toReversed()
        .map((resource) => [`${resource.object.apiVersion}/${resource.object.kind}`, resource]),
    );
    await all(samples.values(), async (resource) => {
      const { apiVersion, kind } = resource.object;
      const name = { ...identityOf(resource.object), apiVersion };
      const key = `${name.group}/${kind}`;
      const find = (): Promise<unknown> => target.cluster.discovery.find(name);
      if (declarations.providerOf(key) || (await find())) return undefined;

      const unserved = `the cluster does not serve ${kind} in ${apiVersion}`;
      const advice = removalAdvice(apiVersion, kind, target.root);
      if (advice)
        return new DiagnosticError('api-removed', `${unserved}.`, {
          at: resource,
          remedy: advice,
        });
      const unmet = await this.#meet(key, resource, unserved);
      const isWorthWaiting = name.group.includes('.') && !options.dryRun;
      if (!unmet || !isWorthWaiting) return unmet;
      options.progress(`waiting for the cluster to serve ${kind} in ${apiVersion}`);
      const timeout = Math.min(options.timeout, UNKNOWN_KIND_SECONDS);
      return (await poll({ ...options, timeout }, find)) ? undefined : unmet;
    });
  }

  /** The Namespaces of the objects that are `new`, and whatever any object says it depends on. */
  async ensureObjects(
    manifests: readonly Manifest[],
    isNew: (it: Manifest) => boolean,
  ): Promise<void> {
    const { target, options } = this.#context;
    const needed = new Map<string, [Identity, Manifest]>();
    for (const manifest of manifests.toReversed()) {
      const name = isNew(manifest) && manifest.address.namespace;
      const namespace = name ? [{ group: '', kind: 'Namespace', namespace: '', name }] : [];
      for (const identity of [...namespace, ...dependenciesOf(manifest)])
        needed.set(identityKey(identity), [identity, manifest]);
    }
    for (const { key } of manifests) needed.delete(key);

    const present: Address[] = [];
    await all(needed, async ([key, [identity, manifest]]) => {
      const state = await this.#stateOf(identity);
      if (state === 'placeholder' && !options.dryRun) await this.#provide(key);
      if (state === 'present' && identity.kind !== 'Namespace') present.push(identity);
      if (state !== 'absent' || (await this.#hasRun(key))) return undefined;
      const lack = `${describeIdentity(manifest.address)} needs ${describeIdentity(identity)}, which is not in the cluster`;
      return this.#meet(key, manifest, lack);
    });
    if (!options.wait || options.dryRun) return;
    // A Job's TTL may remove it during the wait, which only its earlier state tells.
    const jobs = await target.cluster.read(present.filter(({ kind }) => kind === 'Job'));
    await waitUntilReady(target.cluster, present, options, jobs);
  }

  /** In a dry run: whether another package has yet to apply a newer CRD for an object's kind. */
  async awaitsNewerCrd({ group, kind }: Identity): Promise<boolean> {
    const { targets, target, options } = this.#context;
    if (!options.dryRun || !group.includes('.')) return false;
    const { readable } = await neighboursOf(targets, target);
    const [crd] = readable.flatMap((it) => it.declarations.providerOf(`${group}/${kind}`) ?? []);
    if (!crd) return false;
    const schemasOf = (it: KubeObject | undefined): Value[] =>
      mappingsAt(it, 'spec', 'versions').map(({ schema }) => schema ?? null);
    const live = await target.cluster.get(scopedIdentityOf(crd.object));
    return !equal(schemasOf(crd.object), schemasOf(live));
  }

  /** Whether an absent object is a Job that has completed and been removed. */
  async #hasRun(key: string): Promise<boolean> {
    const { target, options } = this.#context;
    const known = await target.inventories.load(target.inventory().namespace);
    if (!recordedRuns(known, [key]).has(key)) return false;
    // Its package may be about to run it again, with other content.
    if (!options.dryRun) await this.#provide(key);
    return recordedRuns(known, [key]).has(key);
  }

  /** A placeholder is a Namespace that was made only to hold inventories. */
  async #stateOf(identity: Identity): Promise<'absent' | 'present' | 'placeholder' | 'hidden'> {
    try {
      const live = await this.#context.target.cluster.get(identity);
      if (!live || isTerminating(live)) return 'absent';
      return !ownerOf(live) && managersOf(live).includes(FIELD_MANAGER) ? 'placeholder' : 'present';
    } catch (error) {
      if (hasHttpStatus(error, 403)) return 'hidden';
      throw error;
    }
  }

  async #meet(key: string, at: Resource, lack: string): Promise<DiagnosticError | undefined> {
    const { targets, target, options } = this.#context;
    if (!options.dryRun && (await this.#provide(key))) return undefined;
    const { readable } = await neighboursOf(targets, target);
    const provider = readable.find(({ declarations }) => declarations.providerOf(key));
    if (provider && options.dryRun) {
      this.pending.add(key);
      return undefined;
    }
    const remedy = provider
      ? `Apply ${provider.name} first, or in the same run.`
      : 'Check the spelling. If it is right, add what is missing to a package, or install it.';
    return new DiagnosticError('prerequisite-missing', `${lack}.`, { at, remedy });
  }
}

async function all<T>(
  items: Iterable<T>,
  check: (item: T) => Promise<DiagnosticError | undefined>,
): Promise<void> {
  const outcomes = await Promise.all([...items].map(check));
  throwAll(outcomes.filter((outcome) => outcome !== undefined));
}
