import type { DiagnosticError } from '../../../support/diagnostic.ts';
import type { Commit } from '../../inventory/inventory.ts';
import type { ApplyOptions } from '../../model/options.ts';
import type { Plan } from '../../plan/plan.ts';

export interface CheckContext {
  readonly plan: Plan;
  readonly options: Pick<
    ApplyOptions,
    'adopt' | 'forceConflicts' | 'allowEmpty' | 'pruneProtected' | 'refuseOlder'
  >;
  /** Set if the checkout is older than the commit that was last applied. */
  readonly downgrade?: { readonly from: Commit; readonly to: Commit };
}

export interface Refusal {
  readonly error: DiagnosticError;
  /** Set if a flag would allow it. `diff` shows the note beside the objects with these keys. */
  readonly missingFlag?: { readonly note: string; readonly keys: readonly string[] };
}

/** One reason to refuse a plan. Any refusal ends the package's apply, with nothing written. */
export type Check = (context: CheckContext) => Refusal[];
