import { ignoring } from '../../cluster/api-status-error.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import type { KubeObject } from '../../kubernetes/object.ts';
import { stringAt, valueAt } from '../../yaml/value.ts';
import { mustComplete } from '../model/lifecycle.ts';
import { isTerminating } from '../model/live.ts';
import { eventsAbout } from './causes.ts';
import { type Readiness, readinessOf } from './rules.ts';

const JOB_FAILURES = new Set(['BackoffLimitExceeded', 'DeadlineExceeded', 'PodFailurePolicy']);
const DELETED: Readiness = {
  state: 'failed',
  reason: 'it was deleted before it was seen to complete',
};

/**
 * `readinessOf`, with the cases in which the object alone does not tell. `previous` is the object as
 * it was applied.
 */
export async function assessReadiness(
  cluster: Cluster,
  live: KubeObject | undefined,
  previous?: KubeObject,
): Promise<Readiness> {
  if (!live && previous && isRemovedWhenFinished(previous)) return removedJob(cluster, previous);
  if (!live && previous && mustComplete(previous)) return DELETED;
  const readiness = readinessOf(live);
  if (live && readiness.state !== 'ready' && (await waitsForFirstPod(cluster, live)))
    return { state: 'ready', reason: 'it is bound when a Pod first uses it' };
  return readiness;
}

function isRemovedWhenFinished(object: KubeObject): boolean {
  return object.kind === 'Job' && valueAt(object, 'spec', 'ttlSecondsAfterFinished') !== undefined;
}

/** Only its events are left to tell how it ended. */
async function removedJob(cluster: Cluster, job: KubeObject): Promise<Readiness> {
  const created = Date.parse(stringAt(job, 'metadata', 'creationTimestamp') ?? '');
  const ttl = Number(valueAt(job, 'spec', 'ttlSecondsAfterFinished'));
  // Our reading of the server's clock may be a second behind.
  if (mustComplete(job) && cluster.now() + 1000 < created + ttl * 1000) return DELETED;
  const failure = (await eventsAbout(cluster, job)).find(({ reason }) => JOB_FAILURES.has(reason));
  return failure
    ? { state: 'failed', reason: `${failure.reason}: ${failure.message}` }
    : { state: 'ready', reason: 'it finished, and was removed' };
}

async function waitsForFirstPod(cluster: Cluster, claim: KubeObject): Promise<boolean> {
  const name = stringAt(claim, 'spec', 'storageClassName');
  if (claim.kind !== 'PersistentVolumeClaim' || !name || isTerminating(claim)) return false;
  if (stringAt(claim, 'status', 'phase') === 'Lost') return false;
  const address = { group: 'storage.k8s.io', kind: 'StorageClass', namespace: '', name };
  const storageClass = await cluster.get(address).catch(ignoring(403));
  if (storageClass) return storageClass.volumeBindingMode === 'WaitForFirstConsumer';
  return (await eventsAbout(cluster, claim)).some((it) => it.reason === 'WaitForFirstConsumer');
}
