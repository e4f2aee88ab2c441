import { DEPENDS_ON } from '../../kubernetes/needs.ts';
import {
  type Identity,
  type KubeObject,
  annotationOf,
  isNamespace,
} from '../../kubernetes/object.ts';
import { putString } from '../../values/assign.ts';
import type { Slot } from '../../yaml/compare.ts';
import { type Mapping, ensureMapping, mappingAt, mappingsAt } from '../../yaml/value.ts';

export function subjectsOf(object: KubeObject): Mapping[] {
  const isBinding = object.kind === 'RoleBinding' || object.kind === 'ClusterRoleBinding';
  return isBinding ? mappingsAt(object, 'subjects') : [];
}

/**
 * The fields that name a namespace, apart from an object's own. Unlike most versions of the image,
 * we add no service to a CRD or an APIService that has none, since no cluster accepts that.
 */
export function referencesOf(object: KubeObject): Slot[] {
  if (isNamespace(object)) return [[object.metadata, 'name']];
  const service = serviceOf(object);
  const subjects = subjectsOf(object).filter(({ namespace }) => typeof namespace === 'string');
  return [...(service ? [service] : []), ...subjects].map((parent) => [parent, 'namespace']);
}

/** Changes the namespace in a `depends-on` annotation. The function skips one that lists several objects. */
export function moveDependency(
  object: KubeObject,
  namespace: string,
  hasMoved: (dependency: Identity) => boolean,
): void {
  const match = /^([\w.-]*)\/namespaces\/([\w.-]*)\/([\w.-]*)\/([\w.-]*)$/.exec(
    annotationOf(object, DEPENDS_ON) ?? '',
  );
  const [, group = '', old = '', kind = '', name = ''] = match ?? [];
  if (!match || !hasMoved({ group, namespace: old, kind, name })) return;
  const annotations = ensureMapping(object.metadata, 'annotations');
  putString([annotations, DEPENDS_ON], `${group}/namespaces/${namespace}/${kind}/${name}`);
}

function serviceOf(object: KubeObject): Mapping | undefined {
  switch (`${object.apiVersion} ${object.kind}`) {
    case 'apiextensions.k8s.io/v1 CustomResourceDefinition':
      return mappingAt(object, 'spec', 'conversion', 'webhook', 'clientConfig', 'service');
    case 'apiregistration.k8s.io/v1 APIService':
      return mappingAt(object, 'spec', 'service');
    default:
      return undefined;
  }
}
