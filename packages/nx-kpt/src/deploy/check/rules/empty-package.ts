import { refuseDeletions } from './deletions.ts';
import type { Check } from './rule.ts';

/** An output with no objects is more often a mistake than a request to delete them all. */
export const emptyPackage: Check = ({ plan, options }) => {
  if (plan.stages.length > 0 || options.allowEmpty) return [];
  const deletions = plan.removals.steps.filter(({ action }) => action === 'delete');
  return refuseDeletions(plan, deletions, {
    code: 'prune-empty-package',
    because: 'the package has no objects left, and these would be pruned',
    flag: '--allow-empty',
  });
};
