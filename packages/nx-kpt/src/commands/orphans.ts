import { describeOwner, pathOf } from '../deploy/inventory/inventory.ts';
import { deleteOrphans, findOrphans } from '../deploy/orphans.ts';
import { formatChange } from '../deploy/report/changes.ts';
import { shareCluster } from '../deploy/target.ts';
import { describeIdentity } from '../kubernetes/object.ts';
import type { ChangeFlags, Command, Job, Request } from './command.ts';
import { Session } from './session.ts';

export interface OrphansFlags extends ChangeFlags {
  readonly delete: boolean;
  readonly pruneProtected: boolean;
}

export async function startOrphans<J extends Job<OrphansFlags>>(
  request: Request<OrphansFlags, J>,
): Promise<Command<J>> {
  const session = await Session.start('orphans', request);
  const byName = session.planned.toSorted((left, right) => (left.name < right.name ? -1 : 1));

  return {
    runsExcluded: true,
    async run(job) {
      const { options } = job;
      const target = await session.open(job);
      // Orphans belong to a cluster and to no package, so one job handles each cluster's.
      const first = byName.find((other) => shareCluster(other, target)) ?? target;
      if (first !== target) {
        job.log(`This cluster's orphans are listed under ${first.name}.`);
        return;
      }

      const orphans = await findOrphans(session.targets, target);
      for (const orphan of orphans) {
        job.announce(`Inventory ${pathOf(orphan)}, of ${describeOwner(orphan.owner)}:`);
        for (const entry of orphan.entries) job.announce(`  ${describeIdentity(entry)}`);
      }
      if (orphans.length === 0 || !options.delete) {
        job.announce(
          orphans.length === 0 ? 'No orphans.' : 'To delete them, run this again with --delete.',
        );
        return;
      }
      await deleteOrphans(session.targets, target, {
        ...session.changeOptionsOf(target, options),
        pruneProtected: options.pruneProtected,
        record: (change) =>
          job.announce(formatChange(change) + (options.dryRun ? ' (dry run)' : '')),
        warn: (text) => job.announce(`warning: ${text}`),
      });
    },
  };
}
