import type { StepResult } from '../../../render/pipeline.ts';
import { DiagnosticError, formatLocation } from '../../../support/diagnostic.ts';
import { count } from '../../../support/words.ts';
import { Fingerprints } from '../../../workspace/cache/fingerprints.ts';
import { defineExecutor } from '../batch.ts';
import { cacheGuard } from '../cache-guard.ts';
import { follows, idOf } from '../nx-run.ts';
import schema from './schema.json' with { type: 'json' };

export const { executor, batchExecutor } = defineExecutor(
  schema,
  async ({ workspace, tasks, context }) => {
    const { taskGraph } = context;
    const fingerprints = new Fingerprints(workspace);
    const requireExactKey = cacheGuard(context, 'set');
    const withoutSet = tasks.filter((task) => !follows(context, task, 'set'));
    await fingerprints.claimOutputs(withoutSet, (reason) => tasks[0]?.progress(reason));
    // Nx hands --values to every target of `nx run-many -t set render --values …`.
    const setHadValues = (id: string): boolean =>
      taskGraph?.dependencies[id]?.some(
        (dependency) => 'values' in (taskGraph.tasks[idOf(dependency)]?.overrides ?? {}),
      ) ?? false;

    return {
      async run(task) {
        const { id, project, scope, overrides, log } = task;
        if ('values' in overrides && !setHadValues(id)) {
          throw new DiagnosticError('option-invalid', 'render never writes values.', {
            remedy: 'Give them to set as well: nx run-many -t set render --values name=value',
          });
        }
        requireExactKey(task);
        const { resources, results } = await workspace
          .rendering(project, scope)
          .render(project.root);
        if (follows(context, task, 'set')) await fingerprints.requireUnchanged(project, scope);
        workspace.writeOutput(project, scope, resources);
        for (const result of results) log(formatResult(result));
        const folder = workspace.outputFolder(project, scope);
        log(`Rendered ${count(resources.length, 'resource')} to ${folder}`);
      },
      onFailure: ({ project, scope }) => workspace.discardOutput(project, scope),
    };
  },
);

function formatResult({ severity, message, at, function: name }: StepResult): string {
  return `${severity}: ${at ? `${formatLocation(at)}: ` : ''}${message} (${name})`;
}
