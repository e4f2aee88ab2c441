import type { Resource } from '../../../kubernetes/object.ts';
import { kustomizeFields } from '../../../package/kustomize-fields.ts';
import type { Sources } from '../../../package/sources.ts';
import { attemptOr } from '../../../support/diagnostic.ts';
import { readYaml } from '../../../yaml/read.ts';
import { type Value, stringAt } from '../../../yaml/value.ts';
import type { KustomizeInputs } from './inputs.ts';

/**
 * The resources that a build's `$patch: delete` patches do not delete. An operator's base
 * usually has a Namespace that the overlay deletes, and so does not provide it to other packages.
 */
export function withoutDeleted(
  sources: Sources,
  inputs: KustomizeInputs,
  resources: readonly Resource[],
): Resource[] {
  const patches = [...inputs.files]
    .filter((file) => !inputs.resources.has(file))
    .flatMap((file) => attemptOr([], () => deletionsIn(sources.text(file), file)));

  const deleted = patches.flatMap((patch) => {
    const name = stringAt(patch, 'metadata', 'name') ?? '';
    const ofKind = resources.filter(({ object }) => object.kind === stringAt(patch, 'kind'));
    // By the time that the patch applies, a namePrefix may have lengthened the name.
    return (
      ofKind.find(({ object }) => name === object.metadata.name) ??
      ofKind.find(({ object }) => name.endsWith(object.metadata.name)) ??
      []
    );
  });
  return resources.filter((resource) => !deleted.includes(resource));
}

/** In a file of patches, or written inline in a kustomization. */
function deletionsIn(text: string, file: string): Value[] {
  if (!text.includes('$patch')) return [];
  return readYaml(text, file).flatMap(({ value }) => {
    if (stringAt(value, '$patch') === 'delete') return [value];
    return ['patches.*', 'patches.*.patch', 'patchesStrategicMerge.*']
      .flatMap((pattern) => kustomizeFields(value, pattern))
      .flatMap((path) => deletionsIn(stringAt(value, ...path) ?? '', file));
  });
}
