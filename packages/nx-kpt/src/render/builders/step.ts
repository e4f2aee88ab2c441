import type { FunctionCall, FunctionResult, KrmFunction } from '../../functions/function.ts';
import type { Resource } from '../../kubernetes/object.ts';
import { flatMapAsync } from '../../support/collections.ts';
import type { Diagnostic } from '../../support/diagnostic.ts';
import type { Build } from './builder.ts';
import { stepBuildsOf } from './builders.ts';

/** Runs a step's builds, and adds what they make to the pipeline's resources. */
export const buildStep: KrmFunction = {
  scope: 'resource',
  skippedByGraph: true,
  async run(input, call) {
    const resources: Resource[] = [...input.resources];
    const results: FunctionResult[] = [];
    for (const build of await buildsAt(call)) {
      const output = await build.run(resources);
      resources.push(...output.resources);
      results.push(...output.diagnostics.map(resultOf));
    }
    return { resources, results };
  },
};

/** Stands in for `buildStep` while the project graph is made. */
export const predictedBuildStep: KrmFunction = {
  scope: 'resource',
  async run({ resources }, call) {
    const predicted = await flatMapAsync(await buildsAt(call), (build) => build.predict(resources));
    return { resources: [...resources, ...predicted] };
  },
};

export function resultOf({ severity, message, remedy, file, line }: Diagnostic): FunctionResult {
  return {
    severity: severity === 'unchecked' ? 'info' : severity,
    message: remedy === undefined ? message : `${message}\n${remedy}`,
    at: file === undefined ? undefined : { file, line },
  };
}

async function buildsAt({ context, directory, step }: FunctionCall): Promise<Build[]> {
  return (await stepBuildsOf(context, directory)).filter((build) => build.step === step);
}
