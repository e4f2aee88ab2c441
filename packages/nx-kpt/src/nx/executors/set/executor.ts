import { DiagnosticError } from '../../../support/diagnostic.ts';
import { Fingerprints } from '../../../workspace/cache/fingerprints.ts';
import { removeStaleOutput } from '../../../workspace/cache/stale-output.ts';
import { describeValues, writeValues } from '../../../workspace/set.ts';
import { type TaskOptions, defineExecutor } from '../batch.ts';
import { checkBuildTargets } from './build-targets.ts';
import { refuseDroppedConfiguration, refuseMistakenFlags } from './flags.ts';
import schema from './schema.json' with { type: 'json' };

export interface SetOptions extends TaskOptions {
  /** Its schema is an `anyOf`, the one form in which Nx does not split a value at commas. */
  readonly values?: unknown;
}

export const { executor, batchExecutor } = defineExecutor<SetOptions>(schema, async (batch) => {
  const { workspace, tasks, planned, context } = batch;
  for (const task of planned) {
    refuseMistakenFlags(task.overrides);
    refuseDroppedConfiguration(task, workspace.settings);
  }
  // Every batch writes the values of the whole run. So no package is read before another's values
  // have reached it, however Nx splits and orders the tasks.
  const outcomes = await writeValues(
    workspace,
    planned
      .filter(({ options }) => options.values !== undefined)
      .map(({ project, scope, options: { values } }) => ({ project, scope, values })),
  );
  const fingerprints = new Fingerprints(workspace);
  await fingerprints.claimOutputs(tasks, (reason) => tasks[0]?.progress(reason));
  await removeStaleOutput(workspace);

  return {
    runsExcluded: true,
    async run({ id, project, scope, log }) {
      const written = outcomes.get(project) ?? [];
      if (written instanceof DiagnosticError) throw written;
      for (const line of written) log(line);
      const exclusion = workspace.exclusionOf(project, scope);
      if (exclusion === undefined) {
        checkBuildTargets(await workspace.buildsFor(project, scope), context, id);
        for (const line of await describeValues(workspace, project, scope)) log(line);
      } else {
        if (written.length === 0) log(`Skipped: ${exclusion}.`);
        workspace.discardOutput(project, scope);
      }

      const fingerprint = await fingerprints.compute(project, scope);
      for (const reason of fingerprint.uncacheable)
        log(`The render is not cached, because ${reason}.`);
      fingerprints.write(fingerprint);
    },
    // Nx skips the render, which would leave its last output looking current.
    onFailure: ({ project, scope }) => workspace.discardOutput(project, scope),
  };
});
