import { type Value, entriesOf, isCollection, stringAt, valueAt } from '../yaml/value.ts';
import { type Identity, type KubeObject, groupKindOf } from './object.ts';

const TEMPLATE = ['spec', 'template', 'spec'];
const POD_SPEC_PATHS = new Map([
  ['/Pod', ['spec']],
  ['/ReplicationController', TEMPLATE],
  ['apps/DaemonSet', TEMPLATE],
  ['apps/Deployment', TEMPLATE],
  ['apps/ReplicaSet', TEMPLATE],
  ['apps/StatefulSet', TEMPLATE],
  ['batch/CronJob', ['spec', 'jobTemplate', ...TEMPLATE]],
  ['batch/Job', TEMPLATE],
]);

/** The kind that a field of a pod spec refers to, wherever in the spec that field is. */
const REFERENCE_FIELDS = new Map([
  ['configMap', 'ConfigMap'],
  ['configMapRef', 'ConfigMap'],
  ['configMapKeyRef', 'ConfigMap'],
  ['secret', 'Secret'],
  ['secretRef', 'Secret'],
  ['secretKeyRef', 'Secret'],
  ['imagePullSecrets', 'Secret'],
  ['persistentVolumeClaim', 'PersistentVolumeClaim'],
  ['serviceAccountName', 'ServiceAccount'],
]);

export const KINDS_USED_BY_PODS: ReadonlySet<string> = new Set(REFERENCE_FIELDS.values());

/** Where an object of one of Kubernetes' own kinds has its pod spec, if it has one. */
export function podSpecPathOf(object: KubeObject): readonly string[] | undefined {
  return POD_SPEC_PATHS.get(groupKindOf(object));
}

/** The objects that a workload's Pods cannot start without. */
export function requiredByPods(workload: KubeObject): Identity[] {
  return referencesOf(workload, (reference) => valueAt(reference, 'optional') !== true);
}

/** The objects that a workload's containers use, the optional ones too. */
export function usedByContainers(workload: KubeObject): Identity[] {
  return referencesOf(workload, (_, field) => field !== 'imagePullSecrets');
}

function referencesOf(
  workload: KubeObject,
  counts: (reference: Value | undefined, field: string) => boolean,
): Identity[] {
  const path = podSpecPathOf(workload);
  const namespace = workload.metadata.namespace ?? '';
  const search = (value: Value | undefined, field: string): Identity[] => {
    if (Array.isArray(value)) return value.flatMap((item) => search(item, field));
    const kind = REFERENCE_FIELDS.get(field);
    if (kind === undefined)
      return isCollection(value)
        ? entriesOf(value).flatMap(([key, it]) => search(it, `${key}`))
        : [];
    const name = typeof value === 'string' ? value : nameIn(value);
    return name && counts(value, field) ? [{ group: '', kind, namespace, name }] : [];
  };
  return path ? search(valueAt(workload, ...path), '') : [];
}

function nameIn(reference: Value | undefined): string | undefined {
  return ['name', 'secretName', 'claimName'].map((key) => stringAt(reference, key)).find(Boolean);
}
