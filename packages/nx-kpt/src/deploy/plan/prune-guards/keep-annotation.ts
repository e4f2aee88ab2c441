import { hasKeepAnnotation } from '../../model/live.ts';
import type { PruneGuard } from './guard.ts';

/** kpt's annotations `on-remove: keep` and `deletion: detach`. */
export const keepAnnotation: PruneGuard = ({ live }) =>
  hasKeepAnnotation(live) ? { action: 'abandon', reason: 'its annotation keeps it' } : undefined;
