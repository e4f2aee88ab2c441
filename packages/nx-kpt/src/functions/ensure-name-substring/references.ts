import { type KubeObject, type Resource, groupKindOf } from '../../kubernetes/object.ts';
import { putString } from '../../values/assign.ts';
import type { Slot } from '../../yaml/compare.ts';
import { isMapping, stringAt, valueAt } from '../../yaml/value.ts';
import { isKnownAsNamespaced } from '../set-namespace/scope.ts';
import { type FieldSpec, fieldsNamedBy } from '../shared/field-specs.ts';

const POD_SPECS: Readonly<Record<string, string>> = {
  Pod: 'spec',
  CronJob: 'spec/jobTemplate/spec/template/spec',
};
const WORKLOADS = ['Pod', 'Deployment', 'DaemonSet', 'StatefulSet', 'Job', 'CronJob'];
const RBAC = 'rbac.authorization.k8s.io';

const fields = (kinds: string[], ...paths: string[]): FieldSpec[] =>
  kinds.flatMap((kind) => paths.map((path) => ({ kind, path })));
const podFields = (kinds: string[], ...paths: string[]): FieldSpec[] =>
  kinds.flatMap((kind) =>
    fields([kind], ...paths.map((path) => `${POD_SPECS[kind] ?? 'spec/template/spec'}/${path}`)),
  );
const dataPaths = (source: string): string[] => [
  `volumes/projected/sources/${source}/name`,
  ...['containers', 'initContainers'].flatMap((list) => [
    `${list}/env/valueFrom/${source}KeyRef/name`,
    `${list}/envFrom/${source}Ref/name`,
  ]),
];
const knativeFields = (...paths: string[]): FieldSpec[] =>
  podFields(['Service'], ...paths).map((spec) => ({ ...spec, group: 'serving.knative.dev' }));
const ingressAnnotations = (...names: string[]): FieldSpec[] =>
  fields(['Ingress'], ...names.map((name) => `metadata/annotations/${name.replace('/', '\\/')}`));

const SCALE_TARGET = fields(['HorizontalPodAutoscaler'], 'spec/scaleTargetRef/name');
const RESOURCE_NAMES = fields(['Role', 'ClusterRole'], 'rules/resourceNames');

/** The fields that kustomize 4 knows to name an object, by that object's group (if it matters) and kind. */
const REFERENCES: Readonly<Record<string, readonly FieldSpec[]>> = {
  Deployment: SCALE_TARGET,
  ReplicaSet: SCALE_TARGET,
  ReplicationController: SCALE_TARGET,
  StatefulSet: SCALE_TARGET,
  '/ConfigMap': [
    ...podFields([...WORKLOADS, 'ReplicaSet'], 'volumes/configMap/name', ...dataPaths('configMap')),
    ...fields(['Node'], 'spec/configSource/configMap'),
    ...ingressAnnotations('nginx.ingress.kubernetes.io/fastcgi-params-configmap'),
    ...RESOURCE_NAMES,
  ],
  '/Secret': [
    ...podFields(
      [...WORKLOADS, 'ReplicaSet'],
      'volumes/secret/secretName',
      'imagePullSecrets/name',
      ...dataPaths('secret'),
    ),
    ...knativeFields('containers/env/valueFrom/secretKeyRef/name'),
    ...fields(['Ingress'], 'spec/tls/secretName'),
    ...ingressAnnotations(
      'ingress.kubernetes.io/auth-secret',
      'nginx.ingress.kubernetes.io/auth-secret',
      'nginx.ingress.kubernetes.io/auth-tls-secret',
    ),
    ...fields(['ServiceAccount'], 'imagePullSecrets/name'),
    ...fields(
      ['StorageClass'],
      ...['secretName', 'adminSecretName', 'userSecretName', 'secretRef'].map(
        (key) => `parameters/${key}`,
      ),
    ),
    ...fields(['PersistentVolume'], 'spec/azureFile/secretName'),
    ...RESOURCE_NAMES,
  ],
  '/Service': [
    ...fields(['StatefulSet'], 'spec/serviceName'),
    ...fields(
      ['Ingress'],
      'spec/backend/serviceName',
      'spec/defaultBackend/service/name',
      'spec/rules/http/paths/backend/serviceName',
      'spec/rules/http/paths/backend/service/name',
    ),
    ...fields(['APIService'], 'spec/service/name'),
    ...fields(
      ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'],
      'webhooks/clientConfig/service',
    ),
  ],
  '/ServiceAccount': [
    ...podFields([...WORKLOADS, 'ReplicationController'], 'serviceAccountName'),
    ...fields(['RoleBinding', 'ClusterRoleBinding'], 'subjects'),
  ],
  '/PersistentVolumeClaim': podFields(
    [...WORKLOADS, 'ReplicationController'],
    'volumes/persistentVolumeClaim/claimName',
  ),
  '/PersistentVolume': [
    ...fields(['PersistentVolumeClaim'], 'spec/volumeName'),
    ...fields(['ClusterRole'], 'rules/resourceNames'),
  ],
  [`${RBAC}/Role`]: fields(['RoleBinding'], 'roleRef/name'),
  [`${RBAC}/ClusterRole`]: fields(['RoleBinding', 'ClusterRoleBinding'], 'roleRef/name'),
  'scheduling.k8s.io/PriorityClass': podFields(
    [...WORKLOADS, 'ReplicationController'],
    'priorityClassName',
  ),
  'storage.k8s.io/StorageClass': [
    ...fields(['PersistentVolume', 'PersistentVolumeClaim'], 'spec/storageClassName'),
    ...fields(['StatefulSet'], 'spec/volumeClaimTemplates/spec/storageClassName'),
  ],
};

/** The objects that have a new name, by their old one. */
export type Renamed = ReadonlyMap<string, readonly KubeObject[]>;

/** Makes the fields of a resource that name a renamed object give its new name. */
export function updateReferences(resource: Resource, renamed: Renamed): void {
  for (const [type, specs] of Object.entries(REFERENCES)) {
    for (const slot of fieldsNamedBy(specs, resource).flatMap(itemsOf)) {
      // A reference is a name, or a mapping with a name and perhaps a namespace.
      const reference = valueAt(...slot);
      const nameSlot: Slot = isMapping(reference) ? [reference, 'name'] : slot;
      const namespace = stringAt(reference, 'namespace');
      const isRoleRef = slot[0] === resource.object.roleRef;
      const referent = renamed
        .get(stringAt(...nameSlot) ?? '')
        ?.find(
          (object) =>
            (type === object.kind || type === groupKindOf(object)) &&
            (!isRoleRef || stringAt(slot[0], 'kind') === object.kind) &&
            (namespace === undefined
              ? canRefer(resource.object, object)
              : namespace === namespaceOf(object)),
        );
      if (!referent) continue;
      putString(nameSlot, referent.metadata.name);
      if (isMapping(reference) && referent.metadata.namespace)
        putString([reference, 'namespace'], referent.metadata.namespace);
    }
  }
}

function itemsOf(slot: Slot): Slot[] {
  const value = valueAt(...slot);
  return Array.isArray(value) ? value.map((_, index) => [value, index]) : [slot];
}

function namespaceOf({ metadata }: KubeObject): string {
  return metadata.namespace ?? 'default';
}

function canRefer(from: KubeObject, to: KubeObject): boolean {
  return (
    [from, to].some((object) => isKnownAsNamespaced(object) === false) ||
    namespaceOf(from) === namespaceOf(to)
  );
}
