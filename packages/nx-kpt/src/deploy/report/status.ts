import { styleText } from 'node:util';
import { type Identity, describeIdentity } from '../../kubernetes/object.ts';
import { type Commit, type Lock, describeCommit } from '../inventory/inventory.ts';
import type { Readiness } from '../readiness/rules.ts';

export interface ObjectStatus extends Readiness {
  readonly identity: Identity;
  readonly causes: readonly string[];
}

export interface PackageStatus {
  readonly objects: readonly ObjectStatus[];
  /** The commit that was last applied. */
  readonly commit?: Commit;
  /** Set while a run is changing the package. */
  readonly lock?: Lock;
}

const COLOURS = { ready: 'green', 'not ready': 'yellow', failed: 'red', missing: 'red' } as const;

export function formatStatus({ objects, lock }: PackageStatus): string[] {
  const lines = objects.flatMap(({ identity, state, reason, causes }) => [
    styleText(
      COLOURS[state],
      `${describeIdentity(identity)} ${state}${reason ? `: ${reason}` : ''}`,
    ),
    ...causes.map((cause) => `  ${cause}`),
  ]);
  return lock ? [...lines, `Locked by ${lock.holder}`] : lines;
}

/** `3 of 4 ready, at commit 1f0c9a2b7e3d (2026-03-01T09:30:00Z)` */
export function summariseStatus({ objects, commit }: PackageStatus): string {
  const ready = objects.filter(({ state }) => state === 'ready');
  const applied = commit ? `, at commit ${describeCommit(commit)}` : '';
  return `${ready.length} of ${objects.length} ready${applied}`;
}
