import { describeObject, identityKey } from '../../../kubernetes/object.ts';
import { requiredByPods } from '../../../kubernetes/pod-spec.ts';
import { formatLocation } from '../../../support/diagnostic.ts';
import type { PruneGuard } from './guard.ts';

/** Whatever is still declared must stay possible to apply. */
export const stillNeeded: PruneGuard = ({ live }, { clusterPackages }) => {
  const dependent = clusterPackages.dependentOf(live);
  if (!dependent) return undefined;
  const reason = `${describeObject(dependent.object)} still needs it, at ${formatLocation(dependent)}`;
  return { action: 'keep', reason };
};

/** What an unfinished Pod, Job or ReplicaSet needs stays until a later run. */
export const inUse: PruneGuard = ({ identity, users }, { deletedUids, rollouts }) => {
  const stopsUsingIt = (uid: string): boolean => {
    const next = rollouts?.get(uid);
    if (!next) return deletedUids.has(uid);
    return !requiredByPods(next).map(identityKey).includes(identityKey(identity));
  };
  const user = users.find(({ lineage }) => !lineage.some(stopsUsingIt));
  return user && { action: 'keep', reason: `${describeObject(user.object)} still uses it` };
};
