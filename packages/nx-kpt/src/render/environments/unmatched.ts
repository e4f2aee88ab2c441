import { type Resource, describeObject } from '../../kubernetes/object.ts';
import { flatMapAsync } from '../../support/collections.ts';
import { DiagnosticError, attemptAsync, throwAll } from '../../support/diagnostic.ts';
import { didYouMean } from '../../support/words.ts';
import { outputBuildOf } from '../builders/builders.ts';
import { type RenderContext, packagesOf } from '../context.ts';
import { packagesRenderedFor } from '../inputs.ts';
import { isInEnvironment } from './membership.ts';
import { type Patch, patchesOf } from './patch-files.ts';
import type { Patched } from './patches.ts';

/**
 * Fails for each patch of a project that matches no object. It renders the projects below, one by
 * one, for as long as a patch is still unmatched.
 */
export async function requireMatches(
  context: RenderContext,
  project: string,
  own: Patched,
  render: (project: string) => Promise<Patched>,
): Promise<void> {
  const packages = packagesOf(context, project).filter((each) => isInEnvironment(context, each));
  const patches = await flatMapAsync(packages, (directory) => patchesOf(context, directory));
  let unmatched = patches.filter((patch) => !own.matched.has(patch));
  if (unmatched.length === 0) return;

  const rendered = [own];
  for (const below of await projectsBelow(context, project)) {
    const output = await attemptAsync(() => render(below));
    // Stop checking: the broken project may hold the object, and reports its own failure.
    if (output instanceof DiagnosticError) return;
    rendered.push(output);
    unmatched = unmatched.filter((patch) => !output.matched.has(patch));
    if (unmatched.length === 0) return;
  }
  const candidates = rendered.flatMap(({ resources }) => resources);
  throwAll(unmatched.map((patch) => unmatchedError(context, patch, candidates)));
}

/** The projects below this one, except its kustomize bases, whose objects are in its own output. */
async function projectsBelow(context: RenderContext, project: string): Promise<string[]> {
  const bases = await flatMapAsync(packagesOf(context, project), async (directory) => {
    const build = await outputBuildOf(context, directory);
    return build ? packagesRenderedFor(context, build) : [];
  });
  return context.sources
    .tree(project)
    .filter((each) => each !== project && context.isProject(each) && !bases.includes(each));
}

function unmatchedError(
  { environment }: RenderContext,
  patch: Patch,
  candidates: readonly Resource[],
): DiagnosticError {
  const { kind, metadata } = patch.object;
  const nameOf = ({ object }: Resource): string =>
    [metadata.namespace && object.metadata.namespace, object.metadata.name]
      .filter(Boolean)
      .join('/');
  const names = candidates.filter(({ object }) => object.kind === kind).map(nameOf);
  return new DiagnosticError(
    'patch-unmatched',
    `this patch matches nothing: in "${environment}", no ${describeObject(patch.object)} is rendered in this package or below.`,
    {
      at: patch,
      remedy: `${didYouMean(nameOf(patch), names)}Give it the API group, kind and name that the object has after rendering, or remove it.`,
    },
  );
}
