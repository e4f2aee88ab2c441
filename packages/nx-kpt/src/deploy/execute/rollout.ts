import type { Cluster, LiveObjects } from '../../cluster/cluster.ts';
import { dependenciesOf } from '../../kubernetes/needs.ts';
import {
  type Identity,
  type KubeObject,
  annotationOf,
  describeIdentity,
  identityKey,
  isCrd,
} from '../../kubernetes/object.ts';
import type { SecretMasker } from '../../secrets/masker.ts';
import { DiagnosticError, attemptAsync, throwAll } from '../../support/diagnostic.ts';
import { equal } from '../../yaml/value.ts';
import { appliedDigest } from '../inventory/digests.ts';
import type { Edit } from '../inventory/store.ts';
import { hasSameContent } from '../live.ts';
import type { Manifest } from '../manifests.ts';
import type { ApplyOptions, Reporting } from '../options.ts';
import { PlanOutdated } from '../plan/outdated.ts';
import type { DryRunResult, DryRunResults, Plan, Step } from '../plan/plan.ts';
import { readinessOf } from '../readiness/rules.ts';
import { waitUntilReady } from '../readiness/wait.ts';
import type { Change } from '../report/changes.ts';
import { changeOfStep } from '../report/plan.ts';
import { RUN_DIGEST, isHook, isRunOnce } from '../runs.ts';
import { runHooks } from './hooks.ts';
import { awaitLateValues } from './late-values.ts';
import { allowsReplacing, replaceObject } from './replace.ts';
import type { Applied } from './server-side-apply.ts';
import { ObjectAppeared, isWrite, writeStep } from './step.ts';

/** What a rollout has done so far. It stays valid after a failure. */
export interface RolloutState {
  /** Each object as the server last gave it. */
  readonly objects: LiveObjects;
  readonly appliedDigests: string[];
  /** Objects that the plan was to create, and that turned out to be somebody else's. */
  readonly appeared: Identity[];
}

export interface RolloutContext {
  readonly cluster: Cluster;
  readonly dryRunResults: DryRunResults;
  readonly secrets: SecretMasker;
  /** Writes to the package's inventory at once, so that a killed run does not lose it. */
  readonly record: (edit: Edit) => Promise<unknown>;
}

/** Takes a plan's steps stage by stage. One that fails stops only those that need it. */
export class Rollout {
  readonly #context: RolloutContext;
  readonly #options: Reporting<ApplyOptions>;
  readonly #state: RolloutState;
  /** By key, each object as it was sent. */
  readonly #declared = new Map<string, KubeObject>();
  /** The keys of the objects that are not waited for: hooks, and Jobs that have completed. */
  readonly #finished = new Set<string>();

  constructor(context: RolloutContext, options: Reporting<ApplyOptions>, state: RolloutState) {
    this.#context = context;
    this.#options = options;
    this.#state = state;
  }

  async run({ stages }: Plan): Promise<void> {
    const failures = new Map<string, DiagnosticError>();
    const throwFailures = (): void => {
      this.#options.signal?.throwIfAborted();
      const all = [...failures.values()];
      const real = all.filter((failure) => !(failure instanceof PlanOutdated));
      throwAll(real.length > 0 ? real : all.slice(0, 1));
    };

    for (const { action, manifest } of stages.flat())
      if (action === 'skip' || isHook(manifest.object)) this.#finished.add(manifest.key);

    for (const [index, stage] of stages.entries()) {
      if (stage[0]?.hook) {
        throwFailures();
        await this.#runHooks(stage, stages.slice(0, index).flat());
        continue;
      }
      const due = stage.filter((step) =>
        step.prerequisites.every(
          ({ key }) => this.#state.objects.has(key) || this.#finished.has(key),
        ),
      );
      await this.#waitForPrerequisites(due).catch((error: unknown) => {
        throwFailures();
        throw error;
      });
      const outcomes = await Promise.all(due.map((step) => attemptAsync(() => this.#take(step))));
      for (const outcome of outcomes) {
        if (outcome instanceof DiagnosticError) failures.set(outcome.message, outcome);
        else this.#options.record(outcome);
      }
      if ([...failures.values()].some((failure) => failure instanceof PlanOutdated)) break;
    }
    throwFailures();
  }

  /** A CRD is waited for even with `--wait=false`, or its objects would be refused. */
  async waitFor(manifests: readonly Manifest[]): Promise<void> {
    const isComplete = ({ key }: Manifest): boolean =>
      readinessOf(this.#state.objects.get(key)).state === 'ready';
    await this.#complete(manifests.filter((it) => this.#options.wait || isComplete(it)));
    const addresses = manifests
      .filter(
        ({ key, object }) => !this.#finished.has(key) && (this.#options.wait || isCrd(object)),
      )
      .map(({ address }) => address);
    await waitUntilReady(this.#context.cluster, addresses, this.#options, this.#state.objects);
  }

  /** Waits for the run-once Jobs among `manifests`, and records each whatever becomes of the rest. */
  async #complete(manifests: readonly Manifest[]): Promise<void> {
    const { cluster, record } = this.#context;
    const jobs = manifests.filter(
      ({ key, object }) => isRunOnce(object) && !this.#finished.has(key),
    );
    const outcomes = jobs.map((job) =>
      attemptAsync(async () => {
        await waitUntilReady(cluster, [job.address], this.#options, this.#state.objects);
        this.#finished.add(job.key);
        // Another environment may be holding the Job at its older content.
        const digest = annotationOf(this.#state.objects.get(job.key) ?? {}, RUN_DIGEST);
        if (digest) await record({ runs: new Map([[job.key, digest]]) });
      }),
    );
    throwAll((await Promise.all(outcomes)).filter((it) => it instanceof DiagnosticError));
  }

  #waitForPrerequisites(steps: readonly Step[]): Promise<void> {
    const named = new Set(steps.flatMap((it) => dependenciesOf(it.manifest)).map(identityKey));
    const needed = [...new Set(steps.flatMap(({ prerequisites }) => prerequisites))];
    return this.waitFor(needed.filter(({ key, object }) => named.has(key) || isCrd(object)));
  }

  async #runHooks(hooks: readonly Step[], earlier: readonly Step[]): Promise<void> {
    await this.waitFor(earlier.map(({ manifest }) => manifest));
    const resolve = (step: Step): Promise<Manifest> => this.#resolve(step);
    await runHooks(
      this.#context.cluster,
      hooks,
      { resolve, objects: this.#state.objects },
      this.#options,
    );
  }

  async #take(planned: Step): Promise<Change> {
    if (planned.action === 'skip') return changeOfStep(planned, { isChange: false }, this.#options);
    const { step, dryRunResult } = await this.#withLateValues(planned);
    const { action, manifest, live } = step;
    const isReplacement = action === 'replace' || dryRunResult?.isReplacement;
    const { after, conflicts } =
      live && !isWrite(step, dryRunResult)
        ? { after: live, conflicts: [] }
        : await this.#write(step, isReplacement);

    const isHeld = action === 'hold' && dryRunResult?.isChange === true;
    this.#state.objects.set(manifest.key, after);
    if (isHeld) this.#declared.set(manifest.key, after);
    else this.#state.appliedDigests.push(step.digest ?? appliedDigest(manifest, after));
    const isChange = action === 'hold' ? isHeld : !hasSameContent(live, after);
    return changeOfStep(step, { isChange, isReplacement, conflicts }, this.#options);
  }

  /** If a late value has changed since the plan was made, its dry run no longer counts. */
  async #withLateValues(step: Step): Promise<{ step: Step; dryRunResult?: DryRunResult }> {
    const manifest = await this.#resolve(step);
    if (step.action === 'hold' || equal(manifest.object, step.manifest.object))
      return { step, dryRunResult: this.#context.dryRunResults.get(step) };
    const action = step.action === 'none' ? 'update' : step.action;
    // Only a dry run can decide on a replacement.
    if (action === 'update' && allowsReplacing(manifest))
      throw new PlanOutdated(`a value of ${describeIdentity(manifest.address)} keeps changing.`);
    return { step: { ...step, action, manifest, digest: undefined } };
  }

  async #resolve(step: Step): Promise<Manifest> {
    const { cluster, secrets } = this.#context;
    const written = { objects: this.#state.objects, declared: this.#declared, secrets };
    const manifest = await awaitLateValues(cluster, step.manifest, written, this.#options);
    this.#declared.set(manifest.key, manifest.object);
    return manifest;
  }

  async #write(step: Step, isReplacement = false): Promise<Applied> {
    const { cluster, record } = this.#context;
    const { manifest, live } = step;
    // What was recorded is of an earlier run.
    if (isRunOnce(manifest.object) && (isReplacement || !live))
      await record({ runs: new Map([[manifest.key, '']]) });
    try {
      return await (live && isReplacement
        ? replaceObject(cluster, step, live, this.#options)
        : writeStep(cluster, step, this.#options));
    } catch (error) {
      if (error instanceof ObjectAppeared) this.#state.appeared.push(manifest.address);
      throw error;
    }
  }
}
