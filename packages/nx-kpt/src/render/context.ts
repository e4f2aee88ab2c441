import { imageOf } from '../package/image.ts';
import { type Step, stepsOf } from '../package/kptfile.ts';
import type { Sources } from '../package/sources.ts';
import type { Values } from '../values/values.ts';
import { findBuiltIn } from './functions/catalog.ts';
import type { BuiltIn } from './functions/function.ts';

/** What rendering needs to know, for one environment. */
export interface RenderContext {
  readonly sources: Sources;
  readonly environment: string;
  readonly values: Values;
  readonly builtIns: boolean;
  readonly allowExec: boolean;
  readonly functionTimeout: number;
  /** Passes over every function that is not built in, for a preview that starts no program. */
  readonly preview?: boolean;
  /** A package that is not a project is rendered with the nearest project above it. */
  isProject(directory: string): boolean;
  /** Whether a pull found nothing but a Kptfile, which otherwise looks like no pull at all. */
  hasEmptyUpstream?(directory: string): Promise<boolean>;
}

export function builtInFor(context: RenderContext, step: Step): BuiltIn | undefined {
  const image = imageOf(step);
  return image && context.builtIns ? findBuiltIn(image) : undefined;
}

/**
 * The outermost package, from this one up, with a function that must see its whole tree. What is
 * below that package renders together. Where there is none, a package renders by itself.
 */
export function wholeSetRootOf(context: RenderContext, directory: string): string | undefined {
  const needsWholeSet = (step: Step): boolean =>
    (builtInFor(context, step)?.scope ?? (context.preview ? 'resource' : 'set')) === 'set';
  return [directory, ...context.sources.ancestors(directory)].findLast((member) =>
    stepsOf(context.sources.kptfile(member)).some(needsWholeSet),
  );
}

/** A project's own package, and those below it that have no project. */
export function packagesOf(context: RenderContext, project: string): string[] {
  return context.sources.tree(project, (subpackage) => context.isProject(subpackage));
}
