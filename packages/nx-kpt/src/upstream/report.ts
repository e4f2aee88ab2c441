import { posix } from 'node:path';
import type { UpstreamLock } from '../package/kptfile.ts';
import { DiagnosticError, formatLocation } from '../support/diagnostic.ts';
import { count } from '../support/words.ts';
import type { Change } from './files.ts';
import type { Conflict, Side } from './merge/sides.ts';
import type { Update } from './update.ts';

export interface PullResult {
  /** What to tell the user. It is empty when there was nothing to do. */
  readonly lines: readonly string[];
  /** Whether a check found something to pull. */
  readonly isOutdated: boolean;
}

export function combineResults(results: readonly PullResult[]): PullResult {
  return {
    lines: results.flatMap(({ lines }) => lines),
    isOutdated: results.some(({ isOutdated }) => isOutdated),
  };
}

/** `v2 (1a2b3c4)` */
export function describeLock({ ref, commit }: Pick<UpstreamLock, 'ref' | 'commit'>): string {
  return commit.startsWith(ref) ? commit.slice(0, 7) : `${ref} (${commit.slice(0, 7)})`;
}

export function describeIdle(directory: string, lock: UpstreamLock): string {
  return `${directory} is locked at ${describeLock(lock)}. To take upstream's changes, pull with --update or --ref.`;
}

export function describeUpdate(
  update: Update,
  dryRun: boolean,
  prefer: Side | undefined,
): string[] {
  const settled = update.conflicts.map(
    (conflict) => `${describeConflict(conflict)}\n  Settled for the ${prefer ?? ''} value.`,
  );
  return [headline(update, dryRun), ...update.notes, ...settled];
}

/** Describes a pull's changes. Only a dry run names every file, as `git status` cannot then. */
export function describeChanges(
  directory: string,
  changes: readonly Change[],
  dryRun: boolean,
): string[] {
  const verbOf = ({ before, after }: Change): string =>
    !before ? 'added' : after ? 'changed' : 'removed';
  if (dryRun) {
    return changes.map(
      (change) => `  ${verbOf(change).padEnd(7)} ${posix.join(directory, change.path)}`,
    );
  }
  const amounts = ['added', 'changed', 'removed'].flatMap((verb) => {
    const amount = changes.filter((change) => verbOf(change) === verb).length;
    return amount === 0 ? [] : `${count(amount, 'file')} ${verb}`;
  });
  return amounts.length === 0 ? [] : [`${amounts.join(', ')}.`];
}

export function conflictError(conflicts: readonly Conflict[]): DiagnosticError {
  const summary = `Nothing was changed, because of ${count(conflicts.length, 'conflict')}.`;
  return new DiagnosticError(
    'pull-conflict',
    [...conflicts.map(describeConflict), summary].join('\n\n'),
    {
      remedy:
        'Run again with --prefer=local or --prefer=upstream. To choose one by one, first give ' +
        "upstream's value to those that should have it, and commit.",
    },
  );
}

export function uncommittedError(files: readonly string[]): DiagnosticError {
  const list = files.map((file) => `\n  ${file}`).join('');
  return new DiagnosticError(
    'pull-uncommitted-work',
    `Nothing was changed, because the update would rewrite uncommitted work in:${list}`,
    { remedy: 'Commit or stash it first, or run again with --force.' },
  );
}

function headline({ directory, from, to, version, restored }: Update, dryRun: boolean): string {
  const say = (done: string, planned: string): string => (dryRun ? `Would ${planned}` : done);
  const at = describeLock(to);
  if (!from)
    return `${say('Fetched', 'fetch')} ${directory} from ${version.repository.name} at ${at}.`;
  if (restored) return `${say('Restored', 'restore')} ${directory} at ${at}.`;
  if (describeLock(from) === at) return `${directory} is up to date at ${at}.`;
  return `${say('Updated', 'update')} ${directory} from ${describeLock(from)} to ${at}.`;
}

function describeConflict({ locate, subject, values }: Conflict): string {
  const row = (label: string, value: string): string =>
    `\n  ${label.padEnd(10)}${value.replace(/\r?\n/g, '\n'.padEnd(13))}`;
  return (
    `${formatLocation(locate())}: conflict in ${subject}` +
    row('original:', values.base) +
    row('local:', values.local) +
    row('upstream:', values.upstream)
  );
}
