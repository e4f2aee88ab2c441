import { isNamespace } from '../../kubernetes/object.ts';
import type { Assignments } from '../../values/write.ts';
import { writeYaml } from '../../yaml/write.ts';
import { type Texts, marked, namespaceFile, packageFiles } from './parts.ts';
import type { Place } from './place.ts';

/** The smallest package that shows setters at work, and is ready on any cluster at once. */
export function scaffoldFiles(place: Place, given: Assignments): Texts {
  const { objectName, isLibrary, parent, inherited } = place;
  const namespace = namespaceOf(place, given);
  const level = inherited.get('log-level')?.value ?? 'info';
  // Give an app no `name` setter, which would also rename the objects of its subpackages.
  const hasNameSetter = isLibrary && parent === undefined;
  const settings = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: marked(
      { name: objectName, namespace },
      { ...(hasNameSetter && { name: 'name' }), namespace: 'namespace' },
    ),
    data: marked({ LOG_LEVEL: level }, { LOG_LEVEL: 'log-level' }),
  };
  return {
    ...packageFiles(place, {
      ...(hasNameSetter && { name: objectName }),
      namespace,
      'log-level': level,
    }),
    ...namespaceFile(place, namespace),
    'configmap.yaml': writeYaml(settings),
  };
}

/** A top package that is deployed has a namespace of its own, and a subpackage its parent's. */
export function namespaceOf(place: Place, given: Assignments): string {
  const { sources, folder, objectName, isLibrary, parent, inherited } = place;
  const known = inherited.get('namespace')?.value ?? given.get('namespace');
  if (known !== undefined) return known;
  if (parent === undefined) return isLibrary ? 'default' : objectName;
  const above = sources.ancestors(folder).flatMap((each) => sources.listing(each).manifests);
  return (
    sources.resourcesIn(above).find(({ object }) => isNamespace(object))?.object.metadata.name ??
    'default'
  );
}
