import { pull } from '../../../commands/pull.ts';
import type { PullRequest } from '../../../workspace/pull.ts';
import { defineExecutor } from '../batch.ts';
import schema from './schema.json' with { type: 'json' };

export const { executor, batchExecutor } = defineExecutor<PullRequest>(schema, (batch) => ({
  ...pull(batch),
  // Nx skips a render that waits for this, which would leave its last output looking current.
  onFailure({ project, scope }) {
    const hasOtherTargets =
      Object.keys(batch.context.taskGraph?.tasks ?? {}).length > batch.planned.length;
    if (hasOtherTargets) batch.workspace.discardOutput(project, scope);
  },
}));
