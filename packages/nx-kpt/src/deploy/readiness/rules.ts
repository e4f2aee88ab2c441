import { type KubeObject, groupKindOf } from '../../kubernetes/object.ts';
import { type FieldPath, type Mapping, mappingsAt, stringAt, valueAt } from '../../yaml/value.ts';
import { mustComplete } from '../model/lifecycle.ts';
import { isTerminating } from '../model/live.ts';

export interface Readiness {
  /** What has `failed` will not become ready by itself. */
  readonly state: 'ready' | 'not ready' | 'failed' | 'missing';
  readonly reason?: string;
}

/** Says why an object is not ready, if it is not. */
type Rule = (live: KubeObject) => Readiness | undefined;

const UNSCHEDULABLE_GRACE_SECONDS = 15;
const NO_DEADLINE = 2 ** 31 - 1;

/** An object's readiness by the rules of kstatus, as kpt and Flux do. */
export function readinessOf(live: KubeObject | undefined): Readiness {
  if (!live) return { state: 'missing', reason: 'it is not in the cluster' };
  const ownRule = RULES.get(groupKindOf(live)) ?? readyCondition;
  return anyObject(live) ?? ownRule(live) ?? { state: 'ready' };
}

const anyObject: Rule = (live) => {
  if (isTerminating(live)) return notReady('it is being deleted');
  const generation = numberAt(live, 'metadata', 'generation');
  const observed = numberAt(live, 'status', 'observedGeneration') ?? generation;
  if (generation !== undefined && observed !== generation)
    return notReady(`its controller has not yet seen generation ${generation}`);
  return when(live, 'Reconciling', 'True', notReady) ?? when(live, 'Stalled', 'True', failed);
};

const readyCondition: Rule = (live) =>
  when(live, 'Ready', 'False', notReady) ?? when(live, 'Ready', 'Unknown', notReady);

const deployment: Rule = (live) => {
  const progressing = conditionOf(live, 'Progressing');
  if (progressing?.reason === 'ProgressDeadlineExceeded') return failed(describe(progressing));
  const deadline = numberAt(live, 'spec', 'progressDeadlineSeconds') ?? NO_DEADLINE;
  const isRolledOut = deadline === NO_DEADLINE || progressing?.reason === 'NewReplicaSetAvailable';
  return (
    replicas(live, 'readyReplicas', 'updatedReplicas', 'availableReplicas', 'replicas') ??
    unless(isRolledOut, 'its new ReplicaSet is not available') ??
    unless(conditionOf(live, 'Available')?.status === 'True', 'it is not available')
  );
};

const statefulSet: Rule = (live) => {
  if (stringAt(live, 'spec', 'updateStrategy', 'type') === 'OnDelete') return undefined;
  const partition = numberAt(live, 'spec', 'updateStrategy', 'rollingUpdate', 'partition');
  const revisions = ['currentRevision', 'updateRevision'].map((key) =>
    valueAt(live, 'status', key),
  );
  return (
    replicas(live, 'readyReplicas', 'replicas') ??
    (partition === undefined
      ? (replicas(live, 'currentReplicas') ??
        unless(revisions[0] === revisions[1], 'its pods are not all at the new revision'))
      : tooFew(live, wantedReplicas(live) - partition, ['updatedReplicas']))
  );
};

const daemonSet: Rule = (live) => {
  const wanted = numberAt(live, 'status', 'desiredNumberScheduled');
  if (wanted === undefined || numberAt(live, 'status', 'observedGeneration') === undefined)
    return notReady('its controller has not yet seen it');
  const counts = ['numberReady', 'numberAvailable', 'updatedNumberScheduled'];
  return tooFew(live, wanted, [...counts, 'currentNumberScheduled']);
};

const replicaSet: Rule = (live) =>
  when(live, 'ReplicaFailure', 'True', notReady) ??
  replicas(live, 'readyReplicas', 'availableReplicas', 'fullyLabeledReplicas');

const pod: Rule = (live) => {
  const phase = stringAt(live, 'status', 'phase') ?? 'Pending';
  if (mustComplete(live))
    return phase === 'Failed'
      ? failed('it has failed')
      : unless(phase === 'Succeeded', `it is ${phase}`);
  const isReady = phase === 'Running' && conditionOf(live, 'Ready')?.status === 'True';
  if (isReady || phase === 'Succeeded' || phase === 'Failed') return undefined;
  const crashing = mappingsAt(live, 'status', 'containerStatuses').find(
    (container) => stringAt(container, 'state', 'waiting', 'reason') === 'CrashLoopBackOff',
  );
  if (crashing) return failed(`its container ${stringAt(crashing, 'name') ?? ''} keeps crashing`);
  const scheduled = conditionOf(live, 'PodScheduled');
  const age = Date.now() - Date.parse(stringAt(live, 'metadata', 'creationTimestamp') ?? '');
  if (scheduled?.reason === 'Unschedulable' && age > UNSCHEDULABLE_GRACE_SECONDS * 1000)
    return failed(describe(scheduled));
  return notReady(`it is ${phase} and not ready`);
};

/** An ordinary Job is ready once it runs: it may be meant to run for a long time. */
const job: Rule = (live) => {
  if (mustComplete(live)) {
    const isComplete = conditionOf(live, 'Complete')?.status === 'True';
    return when(live, 'Failed', 'True', failed) ?? unless(isComplete, 'it has not completed');
  }
  const isSettled = ['Complete', 'Suspended'].some(
    (type) => conditionOf(live, type)?.status === 'True',
  );
  const hasStarted = stringAt(live, 'status', 'startTime') !== undefined;
  return (
    when(live, 'Failed', 'True', failed) ?? unless(isSettled || hasStarted, 'it has not started')
  );
};

const crd: Rule = (live) => {
  const established = conditionOf(live, 'Established');
  const isRefused = established?.status === 'False' && established.reason !== 'Installing';
  return (
    when(live, 'NamesAccepted', 'False', failed) ??
    (isRefused ? failed(describe(established)) : undefined) ??
    unless(established?.status === 'True', 'it is not established')
  );
};

const claim: Rule = (live) =>
  unless(stringAt(live, 'status', 'phase') === 'Bound', 'it is not bound to a volume');

const service: Rule = (live) =>
  unless(
    stringAt(live, 'spec', 'type') !== 'LoadBalancer' || !!stringAt(live, 'spec', 'clusterIP'),
    'it has no cluster IP',
  );

const RULES = new Map<string, Rule>([
  ['/PersistentVolumeClaim', claim],
  ['/Pod', pod],
  ['/Service', service],
  ['apiextensions.k8s.io/CustomResourceDefinition', crd],
  ['apps/DaemonSet', daemonSet],
  ['apps/Deployment', deployment],
  ['apps/ReplicaSet', replicaSet],
  ['apps/StatefulSet', statefulSet],
  ['batch/Job', job],
]);

/** Each of these counts must reach the wanted number of replicas, with no old pod left over. */
function replicas(live: KubeObject, ...counts: string[]): Readiness | undefined {
  const wanted = wantedReplicas(live);
  const extra = (numberAt(live, 'status', 'replicas') ?? 0) - wanted;
  return tooFew(live, wanted, counts) ?? unless(extra <= 0, `${extra} of its pods have yet to end`);
}

function wantedReplicas(live: KubeObject): number {
  return numberAt(live, 'spec', 'replicas') ?? 1;
}

function tooFew(live: KubeObject, wanted: number, counts: string[]): Readiness | undefined {
  const amountOf = (field: string): number => numberAt(live, 'status', field) ?? 0;
  const short = counts.find((field) => amountOf(field) < wanted);
  return short === undefined ? undefined : notReady(`${short} is ${amountOf(short)} of ${wanted}`);
}

function when(
  live: KubeObject,
  type: string,
  status: string,
  makeResult: (reason: string) => Readiness,
): Readiness | undefined {
  const condition = conditionOf(live, type);
  return condition?.status === status ? makeResult(describe(condition)) : undefined;
}

function unless(holds: boolean, reason: string): Readiness | undefined {
  return holds ? undefined : notReady(reason);
}

function notReady(reason: string): Readiness {
  return { state: 'not ready', reason };
}

function failed(reason: string): Readiness {
  return { state: 'failed', reason };
}

function conditionOf(live: KubeObject, type: string): Mapping | undefined {
  return mappingsAt(live, 'status', 'conditions').find((condition) => condition.type === type);
}

/** `Ready is False: NoBackend: the database is down` */
function describe(condition: Mapping): string {
  const [type, status, ...details] = ['type', 'status', 'reason', 'message'].map(
    (key) => stringAt(condition, key) ?? '',
  );
  return [[type, status].join(' is '), ...details].filter(Boolean).join(': ');
}

function numberAt(live: KubeObject, ...path: FieldPath): number | undefined {
  const value = valueAt(live, ...path);
  return typeof value === 'number' ? value : undefined;
}
