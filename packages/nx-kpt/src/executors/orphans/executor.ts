import { describeHolder, pathOf } from '../../cluster/inventory/inventory.ts';
import { shareCluster } from '../../cluster/release.ts';
import { orphansBeside, removeOrphans } from '../../cluster/remove/orphans.ts';
import { formatChange } from '../../cluster/report/changes.ts';
import { describeIdentity } from '../../kubernetes/object.ts';
import { defineExecutor } from '../batch.ts';
import { openBatch } from '../cluster-batch.ts';
import { type ClusterOptions, type WaitOptions, patienceOf } from '../cluster-options.ts';

export interface OrphansOptions extends ClusterOptions, WaitOptions {
  readonly delete?: boolean;
  readonly dryRun?: boolean;
  readonly pruneProtected?: boolean;
}

export const { executor, batchExecutor } = defineExecutor<OrphansOptions>(async (batch) => {
  const run = await openBatch(batch, { isRendered: false });
  const byName = run.planned.toSorted((left, right) => (left.name < right.name ? -1 : 1));

  return {
    async run(task) {
      const { options } = task;
      const log = (text: string): void => run.announce(task, text);
      const release = run.open(task);
      // Orphans belong to a cluster and to no package, so one task speaks for each cluster.
      const speaker = byName.find((other) => shareCluster(other, release)) ?? release;
      if (speaker !== release)
        return task.log(`This cluster's orphans are listed under ${speaker.name}.`);

      const orphans = await orphansBeside(run.fleet, release);
      if (orphans.length === 0) return log('No orphans.');
      for (const orphan of orphans) {
        log(`Inventory ${pathOf(orphan)}, of ${describeHolder(orphan.holder)}:`);
        for (const entry of orphan.entries) log(`  ${describeIdentity(entry)}`);
      }
      if (!options.delete) return log('To delete these objects, run this again with --delete.');

      await removeOrphans(run.fleet, release, orphans, {
        ...patienceOf(release.name, options),
        dryRun: options.dryRun ?? false,
        pruneProtected: options.pruneProtected ?? false,
        record: (change) => log(formatChange(change)),
      });
      if (options.dryRun) log('Dry run: nothing was changed.');
    },
  };
});
