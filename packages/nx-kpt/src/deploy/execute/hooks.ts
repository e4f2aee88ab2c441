import type { Cluster, LiveObjects } from '../../cluster/cluster.ts';
import { type KubeObject, annotationOf, describeIdentity, isCrd } from '../../kubernetes/object.ts';
import { splitList } from '../../package/annotations.ts';
import { DiagnosticError, attemptAsync } from '../../support/diagnostic.ts';
import type { Manifest } from '../desired/manifests.ts';
import { mustComplete } from '../model/lifecycle.ts';
import { hasKeepAnnotation, ownerOf, uidOf } from '../model/live.ts';
import type { ApplyOptions, Reporting } from '../model/options.ts';
import { PlanOutdated } from '../model/outdated.ts';
import { dataLossOf } from '../plan/data-loss.ts';
import type { Step } from '../plan/plan.ts';
import { waitUntilReady } from '../readiness/wait.ts';
import { changeOfStep } from '../report/plan.ts';
import { deleteAndWait } from './replace.ts';
import { writeStep } from './step.ts';

type DeletePolicy = 'before-hook-creation' | 'hook-succeeded' | 'hook-failed';

/**
 * Runs the hooks of one event in turn, as Helm does. Those that succeeded are deleted only at the
 * end, since a later one may need them. `objects` gets each hook as it was created.
 */
export async function runHooks(
  cluster: Cluster,
  steps: readonly Step[],
  { resolve, objects }: { resolve: (step: Step) => Promise<Manifest>; objects: LiveObjects },
  options: Reporting<ApplyOptions>,
): Promise<void> {
  const finished: { manifest: Manifest; live: KubeObject; policy: DeletePolicy }[] = [];
  const outcome = await attemptAsync(async () => {
    for (const step of steps) {
      const manifest = await resolve(step);
      const live = await createHook(cluster, { ...step, manifest }, options);
      objects.set(manifest.key, live);
      options.report.add(changeOfStep(step, { isChange: true }, options));
      const awaited = mustComplete(live) || isCrd(live) ? [manifest.address] : [];
      const failure = await attemptAsync(() => waitUntilReady(cluster, awaited, options, objects));
      finished.push({ manifest, live, policy: failure ? 'hook-failed' : 'hook-succeeded' });
      if (failure) throw failure;
    }
  });
  for (const { manifest, live, policy } of finished.toReversed())
    if (isDeletedBy(policy, manifest))
      await deleteAndWait(cluster, manifest.address, live, options);
  if (outcome instanceof DiagnosticError) throw outcome;
}

/** The object is read again, as the same hook may have run earlier in this apply. */
async function createHook(
  cluster: Cluster,
  step: Step,
  options: ApplyOptions,
): Promise<KubeObject> {
  const { manifest } = step;
  let live = await cluster.get(manifest.address);
  const isPlanned = live && step.live && uidOf(live) === uidOf(step.live);
  if (live && !isPlanned && ownerOf(live) !== ownerOf(manifest.object))
    throw new PlanOutdated(`${describeIdentity(manifest.address)} keeps changing.`);

  // A Job or Pod that stayed would not run again, whatever its policy.
  if (live && (mustComplete(manifest.object) || isDeletedBy('before-hook-creation', manifest))) {
    await deleteAndWait(cluster, manifest.address, live, options);
    live = undefined;
  }
  return (await writeStep(cluster, { ...step, live }, options)).after;
}

/** A hook that holds data, or that asks to be kept, is never deleted by its policy. */
function isDeletedBy(policy: DeletePolicy, { address, object }: Manifest): boolean {
  const written = splitList(annotationOf(object, 'helm.sh/hook-delete-policy')?.toLowerCase());
  const policies = written.length > 0 ? written : ['before-hook-creation'];
  const holdsData = dataLossOf({ identity: address, live: object, cascade: [] }).length > 0;
  return policies.includes(policy) && !holdsData && !hasKeepAnnotation(object);
}
