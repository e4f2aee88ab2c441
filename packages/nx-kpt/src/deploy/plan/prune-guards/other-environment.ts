import { scopeName } from '../../../package/scope.ts';
import type { PruneGuard } from './guard.ts';

/** An object that another environment's inventory lists is deleted when the last one drops it. */
export const otherEnvironment: PruneGuard = ({ listedBy: [inventory] }) =>
  inventory?.owner && {
    action: 'hand over',
    newOwner: inventory,
    reason: `to environment ${scopeName(inventory.owner)}, which still lists it`,
  };
