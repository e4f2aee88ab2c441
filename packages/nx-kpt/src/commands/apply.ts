import { describeOwner } from '../deploy/inventory/inventory.ts';
import type { ApplyOptions } from '../deploy/options.ts';
import { findOrphans } from '../deploy/orphans.ts';
import { ApplyRun } from '../deploy/run/apply-run.ts';
import type { Run } from '../deploy/run/run.ts';
import type { PackageTarget } from '../deploy/target.ts';
import type { Identity } from '../kubernetes/object.ts';
import { DiagnosticError, attemptAsync } from '../support/diagnostic.ts';
import type { ChangeFlags, Command, Job, Request } from './command.ts';
import { Session, reportOutcome } from './session.ts';

export type ApplyFlags = ChangeFlags &
  Pick<
    ApplyOptions,
    | 'prune'
    | 'adopt'
    | 'forceConflicts'
    | 'allowEmpty'
    | 'pruneProtected'
    | 'refuseOlder'
    | 'rollbackOnFailure'
  >;

export async function startApply<J extends Job<ApplyFlags>>(
  request: Request<ApplyFlags, J>,
): Promise<Command<J>> {
  const session = await Session.start('apply', request);
  const run = await ApplyRun.start(session, (target) => {
    const flags = session.optionsOf(target.name);
    const { history } = request.workspace.settings;
    return {
      ...flags,
      history,
      ...session.changeOptionsOf(target, flags),
      notesMissingFlags: false,
    };
  });
  const jobs = new Map(request.jobs.map((job) => [job.project.name, job]));
  const searchedServers = new Set<string>();

  return {
    waitsFor: ({ project }) =>
      [...run.predecessorsOf(project.name)].flatMap((name) => jobs.get(name) ?? []),
    async run(job) {
      const target = await session.open(job);
      reportOutcome(job, await run.apply(target));

      if (searchedServers.has(target.cluster.context.server)) return;
      searchedServers.add(target.cluster.context.server);
      for (const warning of await orphanWarnings(session, target)) job.announce(warning);
    },
  };
}

/** It leaves out the inventory of a package that was only renamed, which this very run empties. */
async function orphanWarnings({ targets, planned }: Run, target: PackageTarget): Promise<string[]> {
  const orphans = await findOrphans(targets, target);
  if (orphans.length === 0) return [];
  const declared = await Promise.all(planned.map((it) => attemptAsync(() => it.declarations())));
  const isDeclared = (entry: Identity): boolean =>
    declared.some((it) => !(it instanceof DiagnosticError) && it.find(entry));
  return orphans
    .filter(({ entries }) => !entries.every(isDeclared))
    .map(
      ({ owner }) =>
        `warning: the repository no longer deploys ${describeOwner(owner)}, but its objects are still in this cluster. The orphans target lists them.`,
    );
}
