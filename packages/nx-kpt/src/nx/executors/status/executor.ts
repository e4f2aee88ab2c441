import { status } from '../../../commands/status.ts';
import { defineClusterExecutor } from '../cluster-executor.ts';
import schema from './schema.json' with { type: 'json' };

export const { executor, batchExecutor } = defineClusterExecutor(schema, status);
