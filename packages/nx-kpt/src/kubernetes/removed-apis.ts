/** An API version of a kind that Kubernetes stopped serving. Its numbers are the 22 of 1.22. */
export interface Removal {
  readonly apiVersion: string;
  readonly kind: string;
  readonly deprecatedIn: number;
  readonly removedIn: number;
  /** The stable API version, and the first Kubernetes to serve it. PodSecurityPolicy has none. */
  readonly replacement?: { readonly apiVersion: string; readonly since: number };
}

type Row = readonly [
  apiVersion: string,
  kinds: string,
  deprecatedIn: number,
  removedIn: number,
  replacement?: readonly [apiVersion: string, since: number],
];

const WEBHOOKS = 'MutatingWebhookConfiguration ValidatingWebhookConfiguration';
const REVIEWS =
  'LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview';
const ROLES = 'ClusterRole ClusterRoleBinding Role RoleBinding';
const FLOWS = 'FlowSchema PriorityLevelConfiguration';

/** From https://kubernetes.io/docs/reference/using-api/deprecation-guide/ */
// prettier-ignore
const ROWS: readonly Row[] = [
  ['extensions/v1beta1', 'DaemonSet Deployment ReplicaSet', 8, 16, ['apps/v1', 9]],
  ['extensions/v1beta1', 'NetworkPolicy', 9, 16, ['networking.k8s.io/v1', 8]],
  ['extensions/v1beta1', 'PodSecurityPolicy', 11, 16],
  ['apps/v1beta1', 'ControllerRevision Deployment ReplicaSet StatefulSet', 8, 16, ['apps/v1', 9]],
  ['apps/v1beta2', 'ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet', 9, 16, ['apps/v1', 9]],

  ['admissionregistration.k8s.io/v1beta1', WEBHOOKS, 16, 22, ['admissionregistration.k8s.io/v1', 16]],
  ['apiextensions.k8s.io/v1beta1', 'CustomResourceDefinition', 16, 22, ['apiextensions.k8s.io/v1', 16]],
  ['apiregistration.k8s.io/v1beta1', 'APIService', 19, 22, ['apiregistration.k8s.io/v1', 10]],
  ['authentication.k8s.io/v1beta1', 'TokenReview', 19, 22, ['authentication.k8s.io/v1', 6]],
  ['authorization.k8s.io/v1beta1', REVIEWS, 19, 22, ['authorization.k8s.io/v1', 6]],
  ['certificates.k8s.io/v1beta1', 'CertificateSigningRequest', 19, 22, ['certificates.k8s.io/v1', 19]],
  ['coordination.k8s.io/v1beta1', 'Lease', 19, 22, ['coordination.k8s.io/v1', 14]],
  ['extensions/v1beta1', 'Ingress', 14, 22, ['networking.k8s.io/v1', 19]],
  ['networking.k8s.io/v1beta1', 'Ingress IngressClass', 19, 22, ['networking.k8s.io/v1', 19]],
  ['rbac.authorization.k8s.io/v1alpha1', ROLES, 17, 22, ['rbac.authorization.k8s.io/v1', 8]],
  ['rbac.authorization.k8s.io/v1beta1', ROLES, 17, 22, ['rbac.authorization.k8s.io/v1', 8]],
  ['scheduling.k8s.io/v1beta1', 'PriorityClass', 14, 22, ['scheduling.k8s.io/v1', 14]],
  ['storage.k8s.io/v1beta1', 'CSIDriver', 19, 22, ['storage.k8s.io/v1', 19]],
  ['storage.k8s.io/v1beta1', 'CSINode', 17, 22, ['storage.k8s.io/v1', 17]],
  ['storage.k8s.io/v1beta1', 'StorageClass', 19, 22, ['storage.k8s.io/v1', 6]],
  ['storage.k8s.io/v1beta1', 'VolumeAttachment', 19, 22, ['storage.k8s.io/v1', 13]],

  ['autoscaling/v2beta1', 'HorizontalPodAutoscaler', 22, 25, ['autoscaling/v2', 23]],
  ['batch/v1beta1', 'CronJob', 21, 25, ['batch/v1', 21]],
  ['discovery.k8s.io/v1beta1', 'EndpointSlice', 21, 25, ['discovery.k8s.io/v1', 21]],
  ['events.k8s.io/v1beta1', 'Event', 22, 25, ['events.k8s.io/v1', 19]],
  ['node.k8s.io/v1beta1', 'RuntimeClass', 22, 25, ['node.k8s.io/v1', 20]],
  ['policy/v1beta1', 'PodDisruptionBudget', 21, 25, ['policy/v1', 21]],
  ['policy/v1beta1', 'PodSecurityPolicy', 21, 25],

  ['autoscaling/v2beta2', 'HorizontalPodAutoscaler', 23, 26, ['autoscaling/v2', 23]],
  ['flowcontrol.apiserver.k8s.io/v1beta1', FLOWS, 23, 26, ['flowcontrol.apiserver.k8s.io/v1', 29]],
  ['storage.k8s.io/v1beta1', 'CSIStorageCapacity', 24, 27, ['storage.k8s.io/v1', 24]],
  ['flowcontrol.apiserver.k8s.io/v1beta2', FLOWS, 26, 29, ['flowcontrol.apiserver.k8s.io/v1', 29]],
  ['flowcontrol.apiserver.k8s.io/v1beta3', FLOWS, 29, 32, ['flowcontrol.apiserver.k8s.io/v1', 29]],
];

export const REMOVALS: readonly Removal[] = ROWS.flatMap(
  ([apiVersion, kinds, deprecatedIn, removedIn, next]) => {
    const replacement = next && { apiVersion: next[0], since: next[1] };
    return kinds
      .split(' ')
      .map((kind) => ({ apiVersion, kind, deprecatedIn, removedIn, replacement }));
  },
);

export function removalOf(apiVersion: string, kind: string): Removal | undefined {
  return REMOVALS.find((removal) => removal.apiVersion === apiVersion && removal.kind === kind);
}

/** The first minor version to serve an API version that replaced a removed one, or else 0. */
export function introductionOf(apiVersion: string, kind: string): number {
  const old = REMOVALS.find((it) => it.kind === kind && it.replacement?.apiVersion === apiVersion);
  return old?.replacement?.since ?? 0;
}

/** The remedy for an object in `folder` whose API version is deprecated or removed, if it is. */
export function removalAdvice(
  apiVersion: string,
  kind: string,
  folder = '<folder>',
): string | undefined {
  const removal = removalOf(apiVersion, kind);
  if (!removal) return undefined;
  if (!removal.replacement) {
    return `${kind} has no replacement. Use Pod Security Admission: label the Namespace with pod-security.kubernetes.io/enforce.`;
  }
  const { apiVersion: replacement, since } = removal.replacement;
  return `Use ${replacement}, served since Kubernetes 1.${since}. To convert it, run: nx generate nx-kpt:migrate-apis ${folder}`;
}
