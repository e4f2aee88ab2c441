import { mapAsync, unique } from '../../support/collections.ts';
import { findProviders } from '../../validate/providers.ts';
import type { GraphAnalysis } from './analysis.ts';
import type { EnvironmentObjects } from './provides-requires.ts';

/** For each package, the others that validating it reads in any environment. All are folders. */
export async function validationProvidersOf(
  analysis: GraphAnalysis,
  environments: readonly EnvironmentObjects[],
): Promise<Map<string, string[]>> {
  const all = new Map<string, string[]>();
  for (const { context, packages } of environments) {
    const summarized = await mapAsync(packages, async ([directory, { validation }]) => ({
      directory,
      summary: validation,
      isLibrary: await analysis.isLibrary(directory),
      cluster: await analysis.kubeContextOf(context, directory),
    }));
    for (const [directory, found] of findProviders(summarized))
      all.set(directory, unique([...(all.get(directory) ?? []), ...found]));
  }
  return all;
}
