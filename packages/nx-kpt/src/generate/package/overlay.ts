import { posix } from 'node:path';
import { isNamespace } from '../../kubernetes/object.ts';
import type { Sources } from '../../package/sources.ts';
import { kustomizeInputsOf } from '../../render/builders/kustomize/inputs.ts';
import { deployable } from '../../render/deployable.ts';
import { unique } from '../../support/collections.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { isWithin } from '../../support/paths.ts';
import { overlaysOf } from '../../values/overlay.ts';
import { valuesInFiles } from '../../values/values.ts';
import type { Assignments } from '../../values/write.ts';
import type { Mapping } from '../../yaml/value.ts';
import { writeYaml } from '../../yaml/write.ts';
import type { FileTree } from '../file-tree.ts';
import { type Texts, marked, namespaceFile, packageFiles } from './parts.ts';
import type { Place } from './place.ts';
import { namespaceOf } from './scaffold.ts';

const KUSTOMIZATION = 'kustomization.yaml';

/** An overlay has a namespace of its own, so that two on one base can share a cluster. */
export async function overlayFiles(
  tree: FileTree,
  place: Place,
  on: string,
  given: Assignments,
): Promise<Texts> {
  const { sources, folder } = place;
  const base = tree.resolve(on);
  if (!sources.isPackage(base) || isWithin(folder, base)) {
    throw new DiagnosticError(
      'overlay-base-invalid',
      `${base} is not a package that ${folder} can build on.`,
      {
        remedy: 'Give --overlay a folder that has a Kptfile, and put the overlay outside it.',
      },
    );
  }
  if (!isWithin(base, 'libs')) tree.warn(`${base} is now deployed only through its overlays.`);

  const resources = sources.resourcesIn(await builtFiles(tree, sources, base));
  const declared = resources.filter(({ object }) => isNamespace(object)).length;
  const bases = [posix.relative(folder, base)];
  if (declared > 1)
    return { ...packageFiles(place, {}), [KUSTOMIZATION]: kustomizationText({ resources: bases }) };

  const namespace = namespaceOf(place, given);
  const own = declared === 0 ? namespaceFile(place, namespace) : {};
  return {
    ...packageFiles(place, { namespace }),
    ...own,
    [KUSTOMIZATION]: kustomizationText({ namespace, resources: [...Object.keys(own), ...bases] }),
  };
}

/** The files that the base builds. kustomize needs a kustomization there, so one without gets it. */
async function builtFiles(
  tree: FileTree,
  sources: Sources,
  base: string,
): Promise<Iterable<string>> {
  const inputs = await kustomizeInputsOf({ sources, values: valuesInFiles(sources) }, base);
  if (inputs) return inputs.resources.keys();

  const overlays = new Set(overlaysOf(sources, base).values());
  const manifests = sources.listing(base).manifests.filter((file) => !overlays.has(file));
  const files = unique(deployable(sources.resourcesIn(manifests)).map(({ file }) => file));
  const resources = files.map((file) => posix.relative(base, file));
  tree.write(posix.join(base, KUSTOMIZATION), kustomizationText({ resources }));
  tree.warn(`${base} now has a kustomization. List there each manifest that you add to it.`);
  return files;
}

function kustomizationText(fields: Mapping): string {
  const header = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' };
  return writeYaml(marked({ ...header, ...fields }, { namespace: 'namespace' }));
}
