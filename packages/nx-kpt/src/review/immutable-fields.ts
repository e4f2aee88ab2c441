import { type KubeObject, groupKindOf } from '../kubernetes/object.ts';
import { equal, valueAt } from '../yaml/value.ts';

const inSpec = (...fields: string[]): string[] => fields.map((field) => `spec.${field}`);

/** The API server's own code enforces these, so no schema lists them. */
const IMMUTABLE_FIELDS: Readonly<Record<string, readonly string[]>> = {
  '/PersistentVolume': inSpec('volumeMode', 'csi', 'hostPath', 'local', 'nfs'),
  '/PersistentVolumeClaim': inSpec(
    ...['accessModes', 'storageClassName', 'volumeMode', 'volumeName'],
    ...['selector', 'dataSource', 'dataSourceRef'],
  ),
  '/Secret': ['type'],
  '/Service': inSpec('clusterIP'),
  'apiextensions.k8s.io/CustomResourceDefinition': inSpec('scope', 'names.kind'),
  'apps/DaemonSet': inSpec('selector'),
  'apps/Deployment': inSpec('selector'),
  'apps/ReplicaSet': inSpec('selector'),
  'apps/StatefulSet': inSpec(
    ...['selector', 'serviceName', 'volumeClaimTemplates', 'podManagementPolicy'],
  ),
  'batch/Job': inSpec('selector', 'template', 'completions', 'completionMode', 'podFailurePolicy'),
  'networking.k8s.io/IngressClass': inSpec('controller'),
  'node.k8s.io/RuntimeClass': ['handler'],
  'rbac.authorization.k8s.io/ClusterRoleBinding': ['roleRef'],
  'rbac.authorization.k8s.io/RoleBinding': ['roleRef'],
  'scheduling.k8s.io/PriorityClass': ['value', 'preemptionPolicy'],
  'storage.k8s.io/StorageClass': [
    ...['provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode'],
  ],
};

/** Defaults of immutable fields. Writing one out is not a change. */
const DEFAULTS: Readonly<Record<string, string>> = {
  type: 'Opaque',
  reclaimPolicy: 'Delete',
  volumeBindingMode: 'Immediate',
  preemptionPolicy: 'PreemptLowerPriority',
  'spec.volumeMode': 'Filesystem',
  'spec.podManagementPolicy': 'OrderedReady',
  'spec.completionMode': 'NonIndexed',
};

/** What `immutable: true` protects in a ConfigMap or a Secret. */
const CONTENT_FIELDS = ['immutable', 'data', 'binaryData', 'stringData'];

/** The fields that differ, of those that a cluster does not let change. */
export function changedImmutableFields(before: KubeObject, after: KubeObject): string[] {
  const fields = [
    ...(IMMUTABLE_FIELDS[groupKindOf(before)] ?? []),
    ...(before.apiVersion === 'v1' && before.immutable === true ? CONTENT_FIELDS : []),
  ];
  return fields.filter((field) => {
    const [from, to] = [before, after].map(
      (object) => valueAt(object, ...field.split('.')) ?? DEFAULTS[field],
    );
    return !equal(from, to);
  });
}
