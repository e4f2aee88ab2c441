import type { Recorder } from '../report/changes.ts';
import type { Patience } from '../wait.ts';

export interface ApplyOptions extends Patience {
  readonly wait: boolean;
  readonly prune: boolean;
  readonly dryRun: boolean;
  readonly adopt: boolean;
  readonly forceConflicts: boolean;
  readonly allowEmpty: boolean;
  readonly pruneProtected: boolean;
  /** In a dry run: note the flag that a change would need, where apply would refuse it. */
  readonly lenient: boolean;
  readonly record: Recorder;
}
