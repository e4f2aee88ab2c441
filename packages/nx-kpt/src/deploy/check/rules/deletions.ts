import { describeIdentity, identityKey } from '../../../kubernetes/object.ts';
import { KPTFILE } from '../../../package/kptfile.ts';
import { DiagnosticError } from '../../../support/diagnostic.ts';
import { joinPath } from '../../../support/paths.ts';
import type { Plan, Removal } from '../../plan/plan.ts';
import type { Check, Refusal } from './rule.ts';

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

interface Wording {
  readonly code: string;
  /** Completes "nothing was applied, because …". */
  readonly because: string;
  readonly flag: string;
}

/** One refusal for all the deletions that lack a flag, which names each of them. */
function refuseDeletions(
  { observation }: Plan,
  deletions: readonly Removal[],
  { code, because, flag }: Wording,
): Refusal[] {
  if (deletions.length === 0) return [];
  const lines = deletions.map(({ identity, dataLoss }) => {
    const name = describeIdentity(identity);
    const others = dataLoss.filter((lost) => lost !== name);
    return others.length === 0 ? name : `${name}, and with it ${others.join(', ')}`;
  });
  const error = new DiagnosticError(
    code,
    [`nothing was applied, because ${because}:`, ...lines].join('\n  '),
    {
      at: { file: joinPath(observation.unit.root, KPTFILE) },
      remedy: `Declare them again, or delete them with ${flag}. --prune=false applies the rest.`,
    },
  );
  const keys = deletions.map(({ identity }) => identityKey(identity));
  return [{ error, missingFlag: { note: `pruning it needs ${flag}`, keys } }];
}
