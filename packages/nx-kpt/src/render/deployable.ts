import {
  type KubeObject,
  type Resource,
  groupOf,
  isCrd,
  isLocalConfig,
  isNamespace,
} from '../kubernetes/object.ts';
import { asObject, missingFrom } from '../package/resources.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { isMapping, listAt } from '../yaml/value.ts';

const TOOL_GROUPS = new Set(['kpt.dev', 'kustomize.config.k8s.io']);

/** Annotations to strip. `internal.kpt.dev/upstream-identifier` stays, since kpt deploys it. */
const INTERNAL_ANNOTATION =
  /^(internal\.config\.kubernetes\.io\/|config\.kubernetes\.io\/(path|index)$|config\.k8s\.io\/id$)/;

/** What goes to a cluster, in an order that `kubectl apply` can take. */
export function deployable(resources: readonly Resource[]): Resource[] {
  const rank = ({ object }: Resource): number => (isNamespace(object) ? 0 : isCrd(object) ? 1 : 2);
  const kept = resources
    .flatMap(unwrap)
    .filter(({ object }) => !TOOL_GROUPS.has(groupOf(object.apiVersion)) && !isLocalConfig(object));
  for (const { object } of kept) removeInternalAnnotations(object);
  return kept.sort((a, b) => rank(a) - rank(b));
}

/** Replaces a List with its items. Functions see it as one resource, but a cluster cannot. */
function unwrap(resource: Resource): Resource[] {
  const { object } = resource;
  if (!object.kind.endsWith('List') || !Array.isArray(object.items) || isLocalConfig(object))
    return [resource];
  if (object.kind !== 'List' && listAt(object, 'items').some(missingFrom)) return [resource];
  return object.items.flatMap((item, index) => {
    const missing = missingFrom(item);
    if (missing)
      throw new DiagnosticError(
        'list-item-invalid',
        `items[${index}] of this List has no ${missing}.`,
        { at: resource, remedy: 'Complete it.' },
      );
    return unwrap({ ...resource, object: asObject(item) });
  });
}

function removeInternalAnnotations({ metadata }: KubeObject): void {
  const { annotations } = metadata;
  if (annotations === null) delete metadata.annotations;
  if (!isMapping(annotations)) return;
  for (const name of Object.keys(annotations))
    if (INTERNAL_ANNOTATION.test(name)) delete annotations[name];
  if (Object.keys(annotations).length === 0) delete metadata.annotations;
}
