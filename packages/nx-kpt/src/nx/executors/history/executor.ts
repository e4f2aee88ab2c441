import type { ClusterOptions } from '../../../commands/command.ts';
import { startHistory } from '../../../commands/history.ts';
import { defineClusterExecutor } from '../cluster-executor.ts';
import schema from './schema.json' with { type: 'json' };

export const { executor, batchExecutor } = defineClusterExecutor<ClusterOptions>(
  schema,
  startHistory,
);
