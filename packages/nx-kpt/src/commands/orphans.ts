import { describeOwner, pathOf } from '../deploy/inventory/inventory.ts';
import { formatChange } from '../deploy/model/changes.ts';
import { deleteOrphans, findOrphans } from '../deploy/orphans.ts';
import { shareCluster } from '../deploy/unit.ts';
import { describeIdentity } from '../kubernetes/object.ts';
import type { Command, Request } from './command.ts';
import { type ChangeFlags, Session } from './session.ts';

export interface OrphansFlags extends ChangeFlags {
  readonly delete: boolean;
  readonly pruneProtected: boolean;
}

export async function orphans(request: Request<OrphansFlags>): Promise<Command<OrphansFlags>> {
  const session = new Session('orphans', request);
  const byName = (await session.units.inRun()).toSorted((left, right) =>
    left.name < right.name ? -1 : 1,
  );

  return {
    runsExcluded: true,
    async run(task) {
      const { options } = task;
      const unit = await session.open(task);
      // Orphans belong to a cluster and to no package, so one task handles each cluster's.
      const first = byName.find((other) => shareCluster(other, unit)) ?? unit;
      if (first !== unit) {
        task.log(`This cluster's orphans are listed under ${first.name}.`);
        return;
      }

      const found = await findOrphans(session.others, unit);
      for (const orphan of found) {
        task.announce(`Inventory ${pathOf(orphan)}, of ${describeOwner(orphan.owner)}:`);
        for (const entry of orphan.entries) task.announce(`  ${describeIdentity(entry)}`);
      }
      if (found.length === 0 || !options.delete) {
        task.announce(
          found.length === 0 ? 'No orphans.' : 'To delete them, run this again with --delete.',
        );
        return;
      }
      const terms = { ...options, ...session.changeOptionsOf(unit, options) };
      const { changes, warnings, failure } = await deleteOrphans(session.others, unit, terms);
      for (const change of changes)
        task.announce(formatChange(change) + (options.dryRun ? ' (dry run)' : ''));
      for (const text of warnings) task.announce(`warning: ${text}`);
      if (failure) throw failure;
    },
  };
}
