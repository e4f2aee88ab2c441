import { describeOwner } from '../deploy/inventory/inventory.ts';
import type { ApplyOptions } from '../deploy/model/options.ts';
import { type OtherPackages, declarationsOfAll } from '../deploy/observe/other-packages.ts';
import { findOrphans } from '../deploy/orphans.ts';
import type { DeployUnit } from '../deploy/unit.ts';
import type { Identity } from '../kubernetes/object.ts';
import { applierOfRenders } from './applier.ts';
import type { Command, Request } from './command.ts';
import { reportOutcome } from './report.ts';
import { type ChangeFlags, Session } from './session.ts';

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

export async function apply(request: Request<ApplyFlags>): Promise<Command<ApplyFlags>> {
  const { history } = request.workspace.settings;
  const session = new Session('apply', request);
  const applier = await applierOfRenders(session, (unit) => {
    const flags = session.taskOf(unit.name).options;
    return { ...flags, history, ...session.changeOptionsOf(unit, flags) };
  });
  const searchedServers = new Set<string>();
  return {
    waitsFor: ({ project }) => applier.order.predecessorsOf(project.name),
    async run(task) {
      const unit = await session.open(task);
      reportOutcome(task, await applier.apply(unit));
      if (searchedServers.has(unit.cluster.context.server)) return;
      searchedServers.add(unit.cluster.context.server);
      for (const warning of await orphanWarnings(session.others, unit)) task.announce(warning);
    },
  };
}

/** It leaves out the inventory of a package that was only renamed, which this very run empties. */
async function orphanWarnings(others: OtherPackages, unit: DeployUnit): Promise<string[]> {
  const orphans = await findOrphans(others, unit);
  if (orphans.length === 0) return [];
  const declared = [...(await declarationsOfAll(others, await others.unitsInRun())).values()];
  const isDeclared = (entry: Identity): boolean => declared.some((it) => it.find(entry));
  return orphans
    .filter(({ entries }) => !entries.every(isDeclared))
    .map(
      ({ owner }) =>
        `warning: the repository no longer deploys ${describeOwner(owner)}, but its objects are still in this cluster. The orphans target lists them.`,
    );
}
