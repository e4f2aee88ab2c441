import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { DiagnosticError } from '../support/diagnostic.ts';
import type { Output, Place, RuntimeValues } from './side-renderer.ts';
import type { Sides, Side } from './sides.ts';

/** A side is undefined where the package is not deployed. */
export interface RenderPair extends Place {
  readonly before: Output | DiagnosticError | undefined;
  readonly after: Output | DiagnosticError | undefined;
  /** Whether the files' values stand in for those of artifacts and variables. */
  readonly usesFileValues?: boolean;
}

/** Renders each affected package at both sides. */
export function renderAffected({ before, after, affected }: Sides): Promise<RenderPair[]> {
  const renderBoth = async (place: Place, values: RuntimeValues): Promise<RenderPair> => {
    const render = async ({ renderer, pullFailures }: Side): Promise<RenderPair['after']> =>
      ((await renderer.fingerprints(place.environment)).has(place.directory)
        ? pullFailures?.get(place.directory)
        : undefined) ?? renderer.render(place, values);
    const [from, to] = await Promise.all([render(before), render(after)]);
    return { ...place, before: from, after: to };
  };

  return pLimit(availableParallelism()).map(affected, async (place) => {
    const pair = await renderBoth(place, 'placeholder');
    if (failuresIn(pair) === 0) return pair;
    // A placeholder will not do where the value must be a number, or choose a kustomize base.
    const retried = await renderBoth(place, 'skip');
    return failuresIn(retried) < failuresIn(pair) ? { ...retried, usesFileValues: true } : pair;
  });
}

function failuresIn({ before, after }: RenderPair): number {
  return [before, after].filter((side) => side instanceof DiagnosticError).length;
}
