import { type Removal, removalAdvice, removalOf } from '../../kubernetes/removed-apis.ts';
import { triviaAt } from '../../yaml/trivia.ts';
import { type Mapping, stringAt } from '../../yaml/value.ts';
import type { Context, Conversion } from './conversion.ts';
import { autoscaler } from './kinds/autoscaler.ts';
import { crd } from './kinds/crd.ts';
import { ingress } from './kinds/ingress.ts';
import {
  accessReview,
  disruptionBudget,
  endpointSlice,
  priorityLevel,
  signingRequest,
} from './kinds/others.ts';
import { roleBinding } from './kinds/rbac.ts';
import { webhooks } from './kinds/webhooks.ts';
import { daemonSet, deployment, replicaSet, statefulSet } from './kinds/workloads.ts';

/** For any other kind, such as CronJob or Role, only the version changes. */
const CONVERSIONS: Readonly<Record<string, Conversion>> = {
  CertificateSigningRequest: signingRequest,
  ClusterRoleBinding: roleBinding,
  CustomResourceDefinition: crd,
  DaemonSet: daemonSet,
  Deployment: deployment,
  EndpointSlice: endpointSlice,
  HorizontalPodAutoscaler: autoscaler,
  Ingress: ingress,
  LocalSubjectAccessReview: accessReview,
  MutatingWebhookConfiguration: webhooks,
  PodDisruptionBudget: disruptionBudget,
  PriorityLevelConfiguration: priorityLevel,
  ReplicaSet: replicaSet,
  RoleBinding: roleBinding,
  StatefulSet: statefulSet,
  SubjectAccessReview: accessReview,
  ValidatingWebhookConfiguration: webhooks,
};

/** A move from a removed API version to one that the chosen Kubernetes serves. */
export interface Upgrade {
  readonly kind: string;
  readonly from: string;
  readonly to: string;
}

/** The upgrade away from a removed API, or the reason why `minorVersion` allows none. */
export function upgradeOf(removal: Removal, minorVersion: number): Upgrade | string {
  const { apiVersion: from, kind, replacement } = removal;
  if (!replacement) return removalAdvice(from, kind) ?? '';
  if (replacement.since <= minorVersion) return { kind, from, to: replacement.apiVersion };
  return `${replacement.apiVersion} needs Kubernetes 1.${replacement.since}, and kubernetesVersion is 1.${minorVersion}.`;
}

/** Converts an object or a part of one, or else changes nothing and returns the reason. */
export function convert(
  object: Mapping,
  { kind, from, to }: Upgrade,
  given: Omit<Context, 'from'>,
): string | undefined {
  if (/kpt-set|\$openapi|\$ref/.test(triviaAt(object, 'apiVersion')?.comment ?? '')) {
    return 'a setter gives its apiVersion. Remove the marker, then run this again.';
  }
  const context = { ...given, from };
  const refusal = CONVERSIONS[kind]?.refuse?.(object, context);
  if (refusal !== undefined) return refusal;
  CONVERSIONS[kind]?.convert(object, context);
  if (removalOf(stringAt(object, 'apiVersion') ?? '', kind)) object.apiVersion = to;
  return undefined;
}

export function looksWhole(object: Mapping, { kind }: Upgrade): boolean {
  return CONVERSIONS[kind]?.isWhole?.(object) ?? true;
}

/** Where a field is after an upgrade. The path has slashes; a `*` in the result is every item. */
export function movePath(path: string, { kind, from }: Upgrade): string {
  const moves = CONVERSIONS[kind]?.moves?.(from) ?? [];
  return moves.reduce((moved, [pattern, replacement]) => moved.replace(pattern, replacement), path);
}
