import type { Cluster, LiveObjects } from '../../cluster/cluster.ts';
import { type KubeObject, annotationOf, describeIdentity, isCrd } from '../../kubernetes/object.ts';
import { splitList } from '../../package/annotations.ts';
import { attemptAsync } from '../../support/diagnostic.ts';
import { cannotReplace } from '../check/replacement.ts';
import type { Manifest } from '../desired/manifests.ts';
import { mustComplete } from '../model/lifecycle.ts';
import { ownerOf, uidOf } from '../model/live.ts';
import type { ApplyOptions, Reporting } from '../model/options.ts';
import { PlanOutdated } from '../model/outdated.ts';
import type { Step } from '../plan/plan.ts';
import { waitUntilReady } from '../readiness/wait.ts';
import { changeOfStep } from '../report/plan.ts';
import { createObject, deleteUnlessGuarded } from './replace.ts';
import type { StepLog } from './step-log.ts';
import { writeStep } from './step.ts';

type DeletePolicy = 'before-hook-creation' | 'hook-succeeded' | 'hook-failed';

/**
 * Runs the hooks of one event in turn, as Helm does. Those that succeeded are deleted only at the
 * end, since a later one may need them.
 */
export class HookRunner {
  readonly #cluster: Cluster;
  readonly #log: StepLog;
  readonly #options: Reporting<ApplyOptions>;
  readonly #ended: { manifest: Manifest; policy: DeletePolicy; uid: string }[] = [];

  constructor(cluster: Cluster, log: StepLog, options: Reporting<ApplyOptions>) {
    this.#cluster = cluster;
    this.#log = log;
    this.#options = options;
  }

  /** `objects` gets the hook as it was created. */
  async run(step: Step, objects: LiveObjects): Promise<void> {
    const { manifest } = step;
    const live = await this.#create(step);
    objects.set(manifest.key, live);
    this.#options.report.add(changeOfStep(step, { isChange: true }, this.#options));
    const awaited = mustComplete(live) || isCrd(live) ? [manifest.address] : [];
    const failure = await attemptAsync(() =>
      this.#log.finish(manifest, () =>
        waitUntilReady(this.#cluster, awaited, this.#options, objects),
      ),
    );
    // A hook that outlasts the timeout has not failed. The next apply waits for it.
    if (!this.#log.startedStep(manifest))
      this.#ended.push({
        manifest,
        uid: uidOf(live),
        policy: failure ? 'hook-failed' : 'hook-succeeded',
      });
    if (failure) throw failure;
  }

  async cleanUp(): Promise<void> {
    for (const { manifest, policy, uid } of this.#ended.toReversed()) {
      const live = hasPolicy(manifest, policy)
        ? await this.#cluster.get(manifest.address)
        : undefined;
      if (live && uidOf(live) === uid)
        await deleteUnlessGuarded(this.#cluster, manifest, live, 'hook', this.#options);
    }
  }

  /** The object is read again, as the same hook may have run earlier in this apply. */
  async #create(step: Step): Promise<KubeObject> {
    const { manifest, successDigest } = step;
    const live = await this.#cluster.get(manifest.address);
    const started = this.#log.startedStep(manifest);
    if (successDigest && started?.digest === successDigest) {
      if (live) return live;
      throw new PlanOutdated(`${describeIdentity(manifest.address)} has just ended.`);
    }
    const isPlanned = live && step.live && uidOf(live) === uidOf(step.live);
    if (live && !isPlanned && ownerOf(live) !== ownerOf(manifest.object))
      throw new PlanOutdated(`${describeIdentity(manifest.address)} keeps changing.`);

    // A Job or Pod that stayed would not run again, whatever its policy.
    const mustGo =
      live && (successDigest !== undefined || hasPolicy(manifest, 'before-hook-creation'));
    const reasonToStay = mustGo
      ? await deleteUnlessGuarded(this.#cluster, manifest, live, 'replace', this.#options)
      : undefined;
    if (!live || (mustGo && reasonToStay === undefined))
      return (await createObject(this.#cluster, step, this.#log, this.#options)).after;
    if (successDigest === undefined)
      return (await writeStep(this.#cluster, { ...step, live }, this.#options)).after;
    throw cannotReplace(manifest, reasonToStay ?? '');
  }
}

function hasPolicy({ object }: Manifest, policy: DeletePolicy): boolean {
  const written = splitList(annotationOf(object, 'helm.sh/hook-delete-policy')?.toLowerCase());
  return (written.length > 0 ? written : ['before-hook-creation']).includes(policy);
}
