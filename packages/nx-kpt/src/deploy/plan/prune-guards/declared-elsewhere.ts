import type { PruneGuard } from './guard.ts';

/** An object that moved to another package goes to that package, with its UID. */
export const declaredElsewhere: PruneGuard = ({ identity }, { clusterPackages }) => {
  const declaring = clusterPackages.declaring(identity);
  const { name, inventory } = declaring.find((it) => it.inventory) ?? declaring[0] ?? {};
  if (name === undefined) return undefined;
  return inventory
    ? { action: 'hand over', newOwner: inventory, reason: `to ${name}` }
    : { action: 'keep', reason: `${name} declares it, and cannot use its inventory here` };
};
