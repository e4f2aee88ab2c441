import { DiagnosticError } from '../../support/diagnostic.ts';
import { type Revision, restoredBy } from './revision.ts';

/** The revision that a number names. */
export function revisionNumbered(revisions: readonly Revision[], number: string): Revision {
  const named = revisions.find((it) => String(it.number) === number);
  if (named) return named;
  throw noRevision(`there is no revision ${number}.`, revisions);
}

/**
 * The revision whose content the package runs, or last tried to. After a rollback that is the one that
 * was restored, so that a second rollback goes further back. An apply that was undone never stood.
 */
export function currentRevision(revisions: readonly Revision[]): Revision | undefined {
  const latest = revisions.findLast(
    (it) => it.outcome !== 'rolled back' && (it.outcome === 'deployed' || !restoredBy(it)),
  );
  return latest && originalOf(revisions, latest);
}

/** What the package last ran with success before its current content. */
export function previousRevision(revisions: readonly Revision[]): Revision | undefined {
  const current = currentRevision(revisions);
  // The last apply has been undone already, and the user means that one.
  if (revisions.at(-1)?.outcome === 'rolled back' && current?.outcome === 'deployed')
    return current;
  const deployed = revisions.findLast(
    ({ number, outcome }) => outcome === 'deployed' && number < (current?.number ?? 0),
  );
  return deployed && originalOf(revisions, deployed);
}

/** A commit that a rollback names. */
export interface PastCommit {
  readonly id: string;
  /** Its own id, and those of all the commits before it. */
  readonly ancestors: ReadonlySet<string>;
}

/** The applies of a commit, or of one before it, that succeeded. */
export function appliesUpTo(revisions: readonly Revision[], { ancestors }: PastCommit): Revision[] {
  return revisions.filter(
    (it) =>
      it.outcome === 'deployed' &&
      ancestors.has(it.provenance.commit?.id ?? '') &&
      originalOf(revisions, it) === it,
  );
}

/** What the package ran at a commit. `releaseTime` is when any package was last applied from that commit or its past. */
export function revisionAtCommit(
  revisions: readonly Revision[],
  commit: PastCommit,
  releaseTime: string,
): Revision | undefined {
  const applies = appliesUpTo(revisions, commit);
  const atCommit = applies.filter(({ provenance }) => provenance.commit?.id === commit.id);
  // Uncommitted work on that very commit came after it. On an earlier one, it may be what was committed.
  const exact = atCommit.findLast(({ provenance }) => !provenance.uncommitted);
  const earlier = applies.findLast((it) => !atCommit.includes(it));
  if (exact || !earlier) return exact ?? atCommit[0];
  const rollback = revisions.findLast(
    (it) =>
      it.number > earlier.number &&
      it.time <= releaseTime &&
      it.outcome === 'deployed' &&
      restoredBy(it),
  );
  const restored = rollback && originalOf(revisions, rollback);
  return restored && restored.number < earlier.number ? restored : earlier;
}

/** A release is all that one run applied, together with the other applies of that commit. */
export function isSameRelease(left: Revision, right: Revision): boolean {
  const commitOf = ({ provenance }: Revision): string | undefined =>
    provenance.uncommitted ? undefined : provenance.commit?.id;
  const isSameRun = left.runId !== undefined && left.runId === right.runId;
  return (
    left === right ||
    isSameRun ||
    (commitOf(left) !== undefined && commitOf(left) === commitOf(right))
  );
}

export function noRevision(reason: string, revisions: readonly Revision[]): DiagnosticError {
  return new DiagnosticError('revision-unknown', reason, {
    remedy:
      revisions.length === 0
        ? 'The package has no history on this cluster yet. The next apply starts it.'
        : `The cluster has: ${revisions.map(({ number }) => number).join(', ')}. Choose one with --to.`,
  });
}

/** For a rollback, the apply whose content it restored, if that is still stored. */
function originalOf(revisions: readonly Revision[], revision: Revision): Revision {
  const restored = revisions.find(({ number }) => number === restoredBy(revision));
  return restored ? originalOf(revisions, restored) : revision;
}
