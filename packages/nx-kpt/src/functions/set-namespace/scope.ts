import { type KubeObject, type Resource, isLocalConfig } from '../../kubernetes/object.ts';

/**
 * The kinds of Kubernetes 1.21, which is the version that the function knows. Namespaced kinds
 * stand before the bar. Do not add newer kinds: the results would then differ from kpt's.
 */
const KINDS: Record<string, string> = {
  v1: 'ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount | ComponentStatus Namespace Node PersistentVolume',
  'apps/v1': 'ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet |',
  'autoscaling/v1 autoscaling/v2beta1 autoscaling/v2beta2': 'HorizontalPodAutoscaler |',
  'batch/v1': 'CronJob Job |',
  'batch/v1beta1': 'CronJob |',
  'extensions/v1beta1': 'Ingress |',
  'flowcontrol.apiserver.k8s.io/v1beta1': '| FlowSchema PriorityLevelConfiguration',
  'networking.k8s.io/v1': 'NetworkPolicy |',
  'policy/v1beta1': '| PodSecurityPolicy',
  'storage.k8s.io/v1beta1': 'CSIStorageCapacity |',
  ...inBothVersions({
    'admissionregistration.k8s.io': '| MutatingWebhookConfiguration ValidatingWebhookConfiguration',
    'apiextensions.k8s.io': '| CustomResourceDefinition',
    'apiregistration.k8s.io': '| APIService',
    'certificates.k8s.io': '| CertificateSigningRequest',
    'coordination.k8s.io': 'Lease |',
    'discovery.k8s.io': 'EndpointSlice |',
    'events.k8s.io': 'Event |',
    'networking.k8s.io': 'Ingress | IngressClass',
    'node.k8s.io': '| RuntimeClass',
    policy: 'PodDisruptionBudget |',
    'rbac.authorization.k8s.io': 'Role RoleBinding | ClusterRole ClusterRoleBinding',
    'scheduling.k8s.io': '| PriorityClass',
    'storage.k8s.io': '| CSIDriver CSINode StorageClass VolumeAttachment',
  }),
};

const IS_NAMESPACED = new Map(
  Object.entries(KINDS).flatMap(([apiVersions, kinds]) => {
    const words = kinds.split(' ');
    return apiVersions
      .split(' ')
      .flatMap((apiVersion) =>
        words.map((kind, index) => [`${apiVersion} ${kind}`, index < words.indexOf('|')] as const),
      );
  }),
);

/** Whether an object's kind has a namespace; `undefined` for a kind that the function does not know. */
export function isKnownAsNamespaced({ apiVersion, kind }: KubeObject): boolean | undefined {
  return IS_NAMESPACED.get(`${apiVersion} ${kind}`);
}

/** From v0.3, a kind that the function does not know has a namespace if the object names one. */
export function isNamespaced(object: KubeObject): boolean {
  return isKnownAsNamespaced(object) ?? object.metadata.namespace !== undefined;
}

function inBothVersions(groups: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(groups).map(([group, kinds]) => [`${group}/v1 ${group}/v1beta1`, kinds]),
  );
}

export function withoutLocalConfig(resources: readonly Resource[]): KubeObject[] {
  return resources.map(({ object }) => object).filter((object) => !isLocalConfig(object));
}
