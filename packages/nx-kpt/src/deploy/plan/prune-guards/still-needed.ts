import { describeObject } from '../../../kubernetes/object.ts';
import { formatLocation } from '../../../support/diagnostic.ts';
import type { PruneGuard } from './guard.ts';

/** Whatever is still declared must stay possible to apply. */
export const stillNeeded: PruneGuard = ({ live }, { clusterPackages }) => {
  const dependent = clusterPackages.dependentOf(live);
  if (!dependent) return undefined;
  const reason = `${describeObject(dependent.object)} still needs it, at ${formatLocation(dependent)}`;
  return { action: 'keep', reason };
};
