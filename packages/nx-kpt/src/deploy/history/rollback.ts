import type { Resource } from '../../kubernetes/object.ts';
import { parseOutput } from '../../package/output.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import type { DeployUnit } from '../unit.ts';
import type { Revision } from './revision.ts';
import { RevisionStore } from './store.ts';

export interface StoredRevision extends Revision {
  readonly resources: readonly Resource[];
}

/** The revision that a rollback puts back: `to`, or else the one before the latest. */
export async function readRevision(
  unit: DeployUnit,
  to: string | undefined,
): Promise<StoredRevision> {
  const store = new RevisionStore(unit.cluster, unit.inventory);
  const revision = chooseRevision(await store.list(), to);
  const text = await store.read(revision.number);
  return { ...revision, resources: parseOutput(text, `revision ${revision.number}`) };
}

/** One that was rolled back when it failed never stood, so it is not "the one before". */
export function chooseRevision(revisions: readonly Revision[], to: string | undefined): Revision {
  const chosen =
    to === undefined
      ? revisions.slice(0, -1).findLast(({ outcome }) => outcome !== 'rolled back')
      : revisions.find(({ number }) => String(number) === to);
  if (chosen) return chosen;
  const reason = to === undefined ? 'there is no earlier revision.' : `there is no revision ${to}.`;
  throw new DiagnosticError('revision-unknown', reason, {
    remedy:
      revisions.length === 0
        ? 'The package has no history on this cluster yet. The next apply starts it.'
        : `The cluster has: ${revisions.map(({ number }) => number).join(', ')}. Choose one with --to.`,
  });
}
