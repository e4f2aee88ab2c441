import { formatLocation } from '../../../support/diagnostic.ts';
import type { PruneGuard } from './guard.ts';

/** A file that is absent from this checkout is no request to delete its objects. */
export const incompletePackage: PruneGuard = (_candidate, { incomplete }) =>
  incomplete && { action: 'keep', reason: `the package was not read whole: ${incomplete.reason}` };

/** A kubeconfig with another default namespace is no request to delete anything. */
export const contextNamespace: PruneGuard = ({ identity }, { declarations }) => {
  const resource = declarations?.findUnplaced(identity);
  if (!resource) return undefined;
  const reason = `${formatLocation(resource)} leaves its namespace to the context; give it one to prune this copy`;
  return { action: 'keep', reason };
};
