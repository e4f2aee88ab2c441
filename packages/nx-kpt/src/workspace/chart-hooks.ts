import { RUN_AS_HOOK, hasHookEvents } from '../deploy/model/lifecycle.ts';
import { withAnnotation } from '../deploy/model/live.ts';
import { type Resource, annotationOf } from '../kubernetes/object.ts';
import type { Build } from '../render/builders/builder.ts';
import { buildsOf } from '../render/builders/builders.ts';
import { type RenderContext, packagesOf } from '../render/context.ts';
import { packagesRenderedFor } from '../render/inputs.ts';
import { flatMapAsync } from '../support/collections.ts';

/**
 * Marks the hooks of a project that renders a chart. In any other project they are left over from
 * `helm template`, and are applied like all objects, as kpt applies them.
 */
export async function withHooksMarked(
  resources: readonly Resource[],
  project: string,
  context: RenderContext,
): Promise<readonly Resource[]> {
  const isUnmarked = ({ object }: Resource): boolean =>
    hasHookEvents(object) && annotationOf(object, RUN_AS_HOOK) === undefined;
  if (!resources.some(isUnmarked) || !(await rendersChart(context, project))) return resources;
  return resources.map((it) =>
    isUnmarked(it) ? { ...it, object: withAnnotation(it.object, RUN_AS_HOOK, 'true') } : it,
  );
}

async function rendersChart(context: RenderContext, project: string): Promise<boolean> {
  const buildsIn = (directories: Iterable<string>): Promise<Build[]> =>
    flatMapAsync(directories, (directory) => buildsOf(context, directory));
  const own = await buildsIn(packagesOf(context, project));
  const used = await buildsIn(own.flatMap((build) => packagesRenderedFor(context, build)));
  return [...own, ...used].some(({ charts }) => charts.length > 0);
}
