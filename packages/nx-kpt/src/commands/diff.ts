import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isDrift } from '../deploy/report/changes.ts';
import { formatDiff, markdownDiff } from '../deploy/report/diff.ts';
import { ApplyRun } from '../deploy/run/apply-run.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import type { ClusterOptions, Command, Job, Request } from './command.ts';
import { Session, reportSummary } from './session.ts';

export interface DiffFlags extends ClusterOptions {
  readonly markdown?: string;
  readonly exitCode: boolean;
}

/** `diff` is the dry run of an `apply` with no flags. */
const AS_APPLY = {
  dryRun: true,
  wait: true,
  timeout: 10,
  prune: true,
  adopt: false,
  forceConflicts: false,
  allowEmpty: false,
  pruneProtected: false,
  refuseOlder: false,
  notesMissingFlags: true,
};

export async function startDiff<J extends Job<DiffFlags>>(
  request: Request<DiffFlags, J>,
): Promise<Command<J>> {
  const { root, printer } = request.workspace;
  const session = await Session.start('diff', request);
  const run = await ApplyRun.start(session, (target) => ({
    ...AS_APPLY,
    ...session.changeOptionsOf(target, AS_APPLY),
  }));

  return {
    async run(job) {
      const { markdown, exitCode } = job.options;
      const target = await session.open(job);
      const outcome = await run.apply(target);
      for (const line of formatDiff(outcome.changes)) job.log(line);
      if (markdown !== undefined) {
        const file = resolve(root, markdown);
        const section = markdownDiff(target.name, target.cluster.context.name, outcome);
        mkdirSync(dirname(file), { recursive: true });
        appendFileSync(file, printer.text(section));
      }
      reportSummary(job, outcome, true);
      if (exitCode && outcome.changes.some(isDrift))
        throw new DiagnosticError('cluster-differs', 'the cluster differs from the package.');
    },
  };
}
