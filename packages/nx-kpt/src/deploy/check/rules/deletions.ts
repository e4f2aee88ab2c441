import { describeIdentity, identityKey } from '../../../kubernetes/object.ts';
import { KPTFILE } from '../../../package/kptfile.ts';
import { DiagnosticError } from '../../../support/diagnostic.ts';
import { joinPath } from '../../../support/paths.ts';
import type { Plan, Removal } from '../../plan/plan.ts';
import type { Refusal } from './rule.ts';

interface Wording {
  readonly code: string;
  /** Completes "nothing was applied, because …". */
  readonly because: string;
  readonly flag: string;
}

/** One refusal for all the deletions that lack a flag, which names each of them. */
export function refuseDeletions(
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
