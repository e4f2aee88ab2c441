import type { Resource } from '../../kubernetes/object.ts';
import { parseResources } from '../../package/resources.ts';
import type { Sources } from '../../package/sources.ts';
import { attemptOr } from '../../support/diagnostic.ts';

/** The resources in files of the workspace. A broken file is skipped here, and `render` reports it. */
export function resourcesIn(sources: Sources, files: Iterable<string>): Resource[] {
  return [...files].flatMap((file) =>
    attemptOr([], () => parseResources(sources.text(file), file, '.')),
  );
}
