import {
  type Identity,
  type KubeObject,
  type Resource,
  describeObject,
  groupKindOf,
  groupOf,
  identityKey,
} from '../kubernetes/object.ts';
import { formatLocation } from '../support/diagnostic.ts';
import { stringAt, valueAt } from '../yaml/value.ts';
import type { FieldDiagnostic } from './field-error.ts';

/** KEDA's ScaledObject creates a HorizontalPodAutoscaler, by default for a Deployment. */
const AUTOSCALERS = new Set(['autoscaling/HorizontalPodAutoscaler', 'keda.sh/ScaledObject']);

/** The workload that an object scales, if it is an autoscaler. */
export function scaleTargetOf(object: KubeObject): Identity | undefined {
  if (!AUTOSCALERS.has(groupKindOf(object))) return undefined;
  const workload = valueAt(object, 'spec', 'scaleTargetRef');
  return {
    group: groupOf(stringAt(workload, 'apiVersion') ?? 'apps/v1'),
    kind: stringAt(workload, 'kind') ?? 'Deployment',
    namespace: object.metadata.namespace ?? '',
    name: stringAt(workload, 'name') ?? '',
  };
}

/** Each autoscaler, by the identity key of its workload. */
export function autoscalersIn(resources: readonly Resource[]): Map<string, Resource> {
  return new Map(
    resources.flatMap((resource) => {
      const workload = scaleTargetOf(resource.object);
      return workload ? [[identityKey(workload), resource] as const] : [];
    }),
  );
}

export function checkReplicas(
  workload: KubeObject,
  autoscaler: Resource | undefined,
): FieldDiagnostic[] {
  if (!autoscaler || typeof valueAt(workload, 'spec', 'replicas') !== 'number') return [];
  return [
    {
      code: 'replicas-under-autoscaler',
      severity: 'warning',
      path: ['spec', 'replicas'],
      message: `spec.replicas is also set by an autoscaler, ${describeObject(autoscaler.object)} in ${formatLocation(autoscaler)}`,
      remedy: 'Remove spec.replicas, so that an apply does not undo the scaling.',
    },
  ];
}
