import { formatStatus, statusOf } from '../../cluster/report/status.ts';
import { Problem } from '../../support/problem.ts';
import { defineExecutor } from '../batch.ts';
import { CLUSTER_CONCURRENCY, openBatch } from '../cluster-batch.ts';
import type { ClusterOptions } from '../cluster-options.ts';

export interface StatusOptions extends ClusterOptions {
  readonly exitCode?: boolean;
}

export const { executor, batchExecutor } = defineExecutor<StatusOptions>(async (batch) => {
  const run = await openBatch(batch, { isRendered: true });
  const since = performance.now();

  return {
    concurrency: CLUSTER_CONCURRENCY,
    async run(task) {
      const statuses = await statusOf(run.open(task), since);
      for (const line of formatStatus(statuses)) task.log(line);
      if (task.options.exitCode && statuses.some(({ state }) => state !== 'ready'))
        throw new Problem('not every object is ready.');
    },
  };
});
