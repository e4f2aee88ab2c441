import { ApiStatusError, ignoring } from '../../cluster/api-status-error.ts';
import type { Address, Cluster } from '../../cluster/cluster.ts';
import { type KubeObject, describeIdentity } from '../../kubernetes/object.ts';
import { valueAt } from '../../yaml/value.ts';
import { overlay } from '../fields/field-set.ts';
import { dropsReplicas, planFieldTransfer } from '../fields/transfer.ts';
import { isStatefulSet, uidOf } from '../model/live.ts';
import type { ApplyOptions, WaitOptions } from '../model/options.ts';
import type { Step } from '../plan/plan.ts';
import { waitUntilGone } from '../readiness/wait.ts';
import type { Applied } from '../requests/server-side-apply.ts';
import { writeStep } from './step.ts';

export async function replaceObject(
  cluster: Cluster,
  step: Step,
  live: KubeObject,
  options: ApplyOptions,
): Promise<Applied> {
  const { manifest, fieldTransfer } = step;
  const write = (changes: Partial<Step>): Promise<Applied> =>
    writeStep(cluster, { ...step, live: undefined, fieldTransfer: undefined, ...changes }, options);
  await deleteAndWait(cluster, manifest.address, live, options);

  const isScaledByOthers =
    isStatefulSet(live) &&
    valueAt(manifest.object, 'spec', 'replicas') === undefined &&
    (fieldTransfer?.keepsReplicas === true || !dropsReplicas(manifest.object, live));
  if (!isScaledByOthers) return write({});
  // At the default of one replica it would delete its other Pods. So it starts at its present
  // size, and then gives up that field.
  const spec = { replicas: valueAt(live, 'spec', 'replicas') };
  const { after } = await write({
    manifest: { ...manifest, object: overlay({ spec }, manifest.object) },
  });
  const terms = { isAdoption: false, isAutoscaled: true };
  return write({ live: after, fieldTransfer: planFieldTransfer(manifest.object, after, terms) });
}

/** Deletes this very object, and no later one of its name. */
export async function deleteAndWait(
  cluster: Cluster,
  address: Address,
  live: KubeObject,
  options: WaitOptions,
): Promise<void> {
  const body = { propagationPolicy: propagationOf(live), preconditions: { uid: uidOf(live) } };
  await cluster
    .send(address, { method: 'DELETE', body: JSON.stringify(body) })
    .catch(ignoring(404, 409))
    .catch((error: unknown) => {
      const doing = `cannot delete ${describeIdentity(address)}`;
      throw error instanceof ApiStatusError ? error.explain(doing) : error;
    });
  await waitUntilGone(cluster, [address], options);
}

/** A StatefulSet leaves its Pods and claims to the next one. Two runs of a Job must not overlap. */
function propagationOf(live: KubeObject): string {
  if (isStatefulSet(live)) return 'Orphan';
  return live.kind === 'Job' && valueAt(live, 'status', 'active') ? 'Foreground' : 'Background';
}
