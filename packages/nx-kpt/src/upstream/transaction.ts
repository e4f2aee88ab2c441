import { join, posix } from 'node:path';
import { requireFinishedPull } from '../package/pull-journal.ts';
import { changesBetween, isContent, packagesIn, readFolder } from './files.ts';
import type { Git } from './git/run.ts';
import { hasIgnoreRule, ignoredContentOf } from './ignored.ts';
import { applyChanges, withWriteLock } from './journal.ts';
import { type PullContext, planPull } from './plan.ts';
import { type PullRecord, writePullRecord } from './pull-record.ts';
import { conflictError, describeChanges, describeUpdate, uncommittedError } from './report.ts';
import type { Update, UpdateOptions } from './update.ts';
import { checkWritable } from './write.ts';

export interface TransactionOptions extends UpdateOptions {
  /** Rewrite files that have uncommitted edits. */
  readonly force?: boolean;
  readonly dryRun?: boolean;
}

/** Pulls one package whole or not at all, and gives the lines of its report. */
export async function pullPackage(
  context: PullContext,
  directory: string,
  options: TransactionOptions,
): Promise<string[]> {
  const { git } = context.upstreams;
  const root = git.folder;
  const { dryRun = false, force, prefer } = options;
  const top = join(root, directory);
  const before = await withWriteLock(root, () => {
    // A package inside this one may have been left partly written too.
    const files = readFolder(top);
    for (const folder of packagesIn(files))
      requireFinishedPull(root, posix.join(directory, folder));
    return files;
  });
  const { files, updates } = await planPull(context, directory, before, options);

  const conflicts = updates.flatMap((update) => update.conflicts);
  if (conflicts.length > 0 && !prefer) throw conflictError(conflicts);
  const uncommitted = force ? [] : updates.flatMap((update) => update.uncommitted);
  if (uncommitted.length > 0 && !dryRun) throw uncommittedError(uncommitted);

  const changes = changesBetween(before, files);
  const report = [
    ...updates.flatMap((update) => describeUpdate(update, dryRun, prefer)),
    ...describeChanges(directory, changes, dryRun),
    ...uncommitted.map((file) => `${file} has uncommitted work. Commit it first, or use --force.`),
  ];
  if (!dryRun) await context.upstreams.keep(updates.map(({ version }) => version));
  const records = await Promise.all(updates.map((update) => pullRecordOf(git, update)));
  const isDone = await withWriteLock(root, async () => {
    requireFinishedPull(root, directory);
    if (changesBetween(before, readFolder(top)).length > 0) return false;
    checkWritable(root, directory, changes, files);
    if (dryRun) return true;
    report.push(...(await applyChanges(root, directory, changes)));
    updates.forEach((update, index) => writePullRecord(root, update.directory, records[index]));
    return true;
  });
  // Start again if an editor or another process wrote to the package while git was fetching.
  return isDone ? report : pullPackage(context, directory, options);
}

/** The pull record to write. A package whose files are committed needs none: its lock is enough. */
async function pullRecordOf(
  git: Git,
  { directory, files, to }: Update,
): Promise<PullRecord | undefined> {
  const content = [...files.keys()].filter(isContent);
  const ignored = await ignoredContentOf(git, directory, content);
  if (ignored.length > 0) return { lock: to, files: ignored };
  // Record tracked files too if a rule ignores them, since they may be taken out of git later.
  const isNeeded = content.length === 0 || hasIgnoreRule(git.folder, directory);
  return isNeeded ? { lock: to, files: content } : undefined;
}
