import { scopeName } from '../../../package/scope.ts';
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

/** An object that another environment's inventory lists is deleted when the last one drops it. */
export const otherEnvironment: PruneGuard = ({ listedBy: [inventory] }) =>
  inventory?.owner && {
    action: 'hand over',
    newOwner: inventory,
    reason: `to environment ${scopeName(inventory.owner)}, which still lists it`,
  };

/** The object may have moved to a package that cannot be rendered here. */
export const unreadablePackage: PruneGuard = ({ identity }, { clusterPackages }) => {
  const unreadable = clusterPackages.unreadable.find((it) => it.mayDeclare(identity.name));
  return unreadable && { action: 'keep', reason: `${unreadable.reason}, and may declare it` };
};
