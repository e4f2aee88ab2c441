import { hasKeepAnnotation } from '../../model/live.ts';
import { dataLossOf } from '../data-loss.ts';
import type { PruneGuard } from './guard.ts';

/** kpt's annotations `on-remove: keep` and `deletion: detach`. */
export const keepAnnotation: PruneGuard = ({ live }) =>
  hasKeepAnnotation(live) ? { action: 'abandon', reason: 'its annotation keeps it' } : undefined;

/** For orphans, which have no package to refuse: data stays, and the rest is deleted. */
export const protectedData: PruneGuard = (candidate) =>
  dataLossOf(candidate).length > 0
    ? { action: 'keep', reason: 'deleting it needs --prune-protected' }
    : undefined;
