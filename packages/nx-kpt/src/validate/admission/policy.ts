import { type KubeObject, groupOf } from '../../kubernetes/object.ts';
import { stringAt } from '../../yaml/value.ts';

const ADMISSION_GROUP = 'admissionregistration.k8s.io';

export function isPolicy({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'ValidatingAdmissionPolicy' && groupOf(apiVersion) === ADMISSION_GROUP;
}

export function isBinding({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'ValidatingAdmissionPolicyBinding' && groupOf(apiVersion) === ADMISSION_GROUP;
}

/** Whether a kind is a policy or a binding. No policy applies to those, so they can be repaired. */
export function isExempt({ apiVersion, kind }: KubeObject): boolean {
  return groupOf(apiVersion) === ADMISSION_GROUP && /AdmissionPolicy(Binding)?$/.test(kind);
}

/** The kind of a policy's parameters, if it has any. */
export function paramKindOf(policy: KubeObject): { apiVersion: string; kind: string } | undefined {
  const kind = stringAt(policy, 'spec', 'paramKind', 'kind');
  const apiVersion = stringAt(policy, 'spec', 'paramKind', 'apiVersion') ?? '';
  return kind === undefined ? undefined : { apiVersion, kind };
}
