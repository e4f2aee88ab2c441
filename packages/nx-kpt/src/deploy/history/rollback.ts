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
  const deployed = revisions.findLast(
    ({ number, outcome }) => outcome === 'deployed' && number < (current?.number ?? 0),
  );
  return deployed && originalOf(revisions, deployed);
}

/** `ancestors` has the ids of a commit and of all before it. Gives what the package ran at that commit. */
export function revisionAtCommit(
  revisions: readonly Revision[],
  commit: string,
  ancestors: ReadonlySet<string>,
): Revision | undefined {
  const candidates = revisions
    .filter(
      ({ outcome, provenance }) =>
        outcome === 'deployed' && ancestors.has(provenance.commit?.id ?? ''),
    )
    .filter((it) => originalOf(revisions, it) === it);
  // Uncommitted work on that very commit came after it. On an earlier one, it may be what was committed.
  const atCommit = candidates.filter(({ provenance }) => provenance.commit?.id === commit);
  return (
    atCommit.findLast(({ provenance }) => !provenance.uncommitted) ??
    candidates.findLast((it) => !atCommit.includes(it)) ??
    atCommit[0]
  );
}

/** Is the same for the revisions of one release: all applies of one commit, or one run of uncommitted work. */
export function releaseOf({ provenance: { commit, uncommitted }, runId, time }: Revision): string {
  return commit && !uncommitted ? commit.id : (runId ?? time);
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
