import { type KubeObject, describeIdentity, describeObject } from '../../kubernetes/object.ts';
import { listAt, stringAt } from '../../yaml/value.ts';
import type { Candidate } from '../observe/observation.ts';

const PROTECTED_KINDS = new Set([
  '/Namespace',
  '/PersistentVolume',
  '/PersistentVolumeClaim',
  'apiextensions.k8s.io/CustomResourceDefinition',
]);

/** Whether deleting an object of this kind deletes data that no manifest can bring back. */
export function isProtectedKind({ group, kind }: { group: string; kind: string }): boolean {
  return PROTECTED_KINDS.has(`${group}/${kind}`);
}

/** Names the protected objects that are lost if this one is deleted: itself, or its claims. */
export function dataLossOf({
  identity,
  live,
  cascade,
}: Pick<Candidate, 'identity' | 'live' | 'cascade'>): string[] {
  if (isProtectedKind(identity)) return [describeIdentity(identity)];
  const claims = cascade
    .map(({ object }) => object)
    .filter(({ kind }) => kind === 'PersistentVolumeClaim');
  if (claims.length > 0) return claims.map(describeObject);
  return deletesItsClaims(live) ? ['its volume claims'] : [];
}

/** The policy counts by itself, as we may not be allowed to list the claims. */
function deletesItsClaims(live: KubeObject): boolean {
  return (
    stringAt(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete' &&
    listAt(live, 'spec', 'volumeClaimTemplates').length > 0
  );
}
