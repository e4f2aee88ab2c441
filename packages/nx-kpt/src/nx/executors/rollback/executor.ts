import { type RollbackFlags, startRollback } from '../../../commands/rollback.ts';
import { defineClusterExecutor } from '../cluster-executor.ts';
import schema from './schema.json' with { type: 'json' };

export const { executor, batchExecutor } = defineClusterExecutor<RollbackFlags>(
  schema,
  startRollback,
);
