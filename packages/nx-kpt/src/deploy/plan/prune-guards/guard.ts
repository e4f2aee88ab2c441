import type { Candidate, RemovalObservation } from '../../observe/observation.ts';
import type { PruneDecision } from '../plan.ts';

export interface GuardContext extends RemovalObservation {
  /** The candidates that no guard has spared so far. */
  readonly deletedUids: ReadonlySet<string>;
}

/** One reason not to delete an object. It gives nothing where that reason does not hold. */
export type PruneGuard = (candidate: Candidate, context: GuardContext) => PruneDecision | undefined;
