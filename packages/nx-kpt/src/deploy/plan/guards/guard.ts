import type { Consent } from '../../model/options.ts';
import type { Candidate, RemovalObservation } from '../../observe/observation.ts';
import type { Decision } from '../plan.ts';

export interface GuardContext extends RemovalObservation, Consent {
  /** The candidates that no guard has spared so far. */
  readonly deletedUids: ReadonlySet<string>;
}

/** One reason not to delete an object. It gives nothing where that reason does not hold. */
export type Guard = (candidate: Candidate, context: GuardContext) => Decision | undefined;
