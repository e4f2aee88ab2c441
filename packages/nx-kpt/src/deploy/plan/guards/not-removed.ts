import { identityKey } from '../../../kubernetes/object.ts';
import { leavesItsNamespace } from '../../observe/unproven.ts';
import type { Guard } from './guard.ts';

/** A file that is absent from this checkout is no request to delete its objects. */
export const incompletePackage: Guard = (_candidate, { incomplete }) =>
  incomplete && { action: 'keep', reason: `the package was not read whole: ${incomplete.reason}` };

/** A kubeconfig with another default namespace is no request to delete anything. */
export const contextNamespace: Guard = ({ identity }, { declarations }) => {
  const resource = declarations?.findUnplaced(identity);
  return resource && { action: 'keep', reason: leavesItsNamespace(resource) };
};

/** A checkout deletes only what it can show to be its own, and to have been removed on purpose. */
export const unprovenRemoval: Guard = ({ identity }, { unproven, forcePrune }) => {
  const reason = forcePrune ? undefined : unproven.get(identityKey(identity));
  return reason === undefined ? undefined : { action: 'keep', reason };
};
