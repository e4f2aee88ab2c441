import { posix } from 'node:path';
import type Picomatch from 'picomatch';
import { parseResources } from '../../package/resources.ts';
import { unique } from '../../support/collections.ts';
import { lazyLibrary } from '../../support/library.ts';
import { hasOutputBuild } from '../builders/builders.ts';
import type { RenderContext } from '../context.ts';
import type { StepResult } from '../pipeline.ts';
import { PATCH_ANNOTATION, environmentsOf } from './membership.ts';
import { type Patch, patchesOf } from './patch-files.ts';

const picomatch = lazyLibrary<typeof Picomatch>('picomatch');

/**
 * Globs for the usual names of patch files, from their package. A deleted file can no longer be
 * found by its content, so only these make `nx affected` notice that a patch has gone.
 */
export function patchFileGlobs({ environments = {} }: RenderContext): string[] {
  const names = [
    'patch*',
    '*.patch*',
    '*-patch*',
    ...Object.keys(environments).map((name) => `${name}.y*ml`),
  ];
  return [`{${names.join(',')}}`, 'patches/**/*'];
}

/** Warns of each patch file whose deletion `nx affected` would not notice, because of its name. */
export async function checkPatchFiles(
  context: RenderContext,
  project: string,
  matchedHere: ReadonlySet<Patch>,
): Promise<StepResult[]> {
  // A plain package's own manifests are all inputs of its own render.
  const isPlain = !(await hasOutputBuild(context, project));
  const atRisk = (await patchesOf(context, project)).filter(
    (patch) => !isPlain || !matchedHere.has(patch),
  );
  const isSafe = (file: string): boolean =>
    picomatch().isMatch(posix.relative(project, file), patchFileGlobs(context)) &&
    parseResources(context.sources.text(file), file, project).every((each) =>
      environmentsOf(context, each, PATCH_ANNOTATION),
    );
  return unique(atRisk.map(({ file }) => file))
    .filter((file) => !isSafe(file))
    .map((file) => ({
      severity: 'warning',
      message: `nx affected would miss the removal of a patch from this file. Keep patches in a file of their own, such as patch.${context.environment}.yaml or one in patches/.`,
      at: { file },
      function: PATCH_ANNOTATION,
      directory: project,
    }));
}
