import { refuseDeletions } from './deletions.ts';
import type { Check } from './rule.ts';

/** Refuses to delete data that no manifest can bring back, without `--prune-protected`. */
export const dataLoss: Check = ({ plan, options }) => {
  if (options.pruneProtected) return [];
  const deletions = plan.removals.steps.filter((removal) => removal.dataLoss.length > 0);
  return refuseDeletions(plan, deletions, {
    code: 'prune-protected',
    because: 'pruning these would delete data',
    flag: '--prune-protected',
  });
};
