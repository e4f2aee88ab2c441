import { view } from '../../../commands/view.ts';
import { defineExecutor } from '../batch.ts';
import schema from './schema.json' with { type: 'json' };

export const { executor, batchExecutor } = defineExecutor(schema, view);
