import type { PruneGuard } from './guard.ts';

/** The object may have moved to a package that cannot be rendered here. */
export const unreadableNeighbour: PruneGuard = ({ identity }, { clusterPackages }) => {
  const unreadable = clusterPackages.unreadable.find((it) => it.mayDeclare(identity.name));
  return unreadable && { action: 'keep', reason: `${unreadable.reason}, and may declare it` };
};
