import { withEarlierStates } from '../deploy/history/earlier-state.ts';
import { type StoredRevision, readRevision } from '../deploy/history/rollback.ts';
import { shortId } from '../deploy/inventory/inventory.ts';
import { ApplyRun } from '../deploy/run/apply-run.ts';
import type { PackageTarget } from '../deploy/target.ts';
import { DiagnosticError, attemptAsync } from '../support/diagnostic.ts';
import type { ApplyFlags } from './apply.ts';
import type { Command, Job, Request } from './command.ts';
import { Session, reportOutcome } from './session.ts';

export type RollbackFlags = Omit<ApplyFlags, 'refuseOlder' | 'rollbackOnFailure'> & {
  readonly to?: string;
};

/** A rollback is an apply in which the packages of the batch declare what a revision holds. */
export async function startRollback<J extends Job<RollbackFlags>>(
  request: Request<RollbackFlags, J>,
): Promise<Command<J>> {
  const { settings, secrets } = request.workspace;
  const session = await Session.start('rollback', request);
  const revisions = new Map<PackageTarget, StoredRevision>();
  const failures = new Map<PackageTarget, DiagnosticError>();
  await Promise.all(
    session.batched.map(async (target) => {
      const read = await attemptAsync(() =>
        readRevision(target, session.optionsOf(target.name).to),
      );
      if (read instanceof DiagnosticError) failures.set(target, read);
      else revisions.set(target, read);
    }),
  );
  for (const { resources } of revisions.values())
    secrets.addObjects(resources.map(({ object }) => object));

  const targets = withEarlierStates(session.targets, revisions);
  const earlier = new Map<PackageTarget, StoredRevision>();
  for (const [{ name, scope }, revision] of revisions)
    earlier.set(await targets.target(name, scope), revision);
  const batched = [...earlier.keys()];
  const run = await ApplyRun.start(
    { targets, batched, planned: batched, dependenciesOf: () => [] },
    (target) => {
      const flags = session.optionsOf(target.name);
      return {
        ...flags,
        ...session.changeOptionsOf(target, flags),
        refuseOlder: false,
        notesMissingFlags: false,
        history: settings.history,
        rollsBackTo: earlier.get(target),
      };
    },
  );
  const jobs = new Map(request.jobs.map((job) => [job.project.name, job]));

  return {
    waitsFor: ({ project }) =>
      [...run.predecessorsOf(project.name)].flatMap((name) => jobs.get(name) ?? []),
    async run(job) {
      const target = await session.open(job);
      const revision = revisions.get(target);
      if (!revision) throw failures.get(target) as Error;
      const { number, commit, outcome } = revision;
      const origin = commit ? `, of commit ${shortId(commit)}` : '';
      job.announce(`Rolling back to revision ${number}${origin}.`);
      if (outcome !== 'deployed')
        job.announce(`warning: revision ${number} did not succeed. --to chooses another.`);
      reportOutcome(job, await run.apply(await targets.target(target.name, target.scope)));
    },
  };
}
