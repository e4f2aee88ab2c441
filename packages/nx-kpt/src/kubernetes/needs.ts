import { DiagnosticError } from '../support/diagnostic.ts';
import { substitutionsOf } from './mutation.ts';
import {
  type Identity,
  type KubeObject,
  type Resource,
  annotationOf,
  definedKindOf,
  describeIdentity,
  identityKey,
  isCrd,
} from './object.ts';
import { scopedIdentityOf } from './scope.ts';

export const DEPENDS_ON = 'config.kubernetes.io/depends-on';

/** Something that must be in the cluster before an object can be applied. */
export interface Need {
  /** Matches one of the `provisionsOf` the object that meets the need. */
  readonly key: string;
  /** Completes "it needs …". */
  readonly description: string;
}

/** What an object says that it depends on, its Namespace, a token's account, and its kind's CRD. */
export function needsOf(resource: Resource): Need[] {
  const { group, kind, namespace } = scopedIdentityOf(resource.object);
  const objects = dependenciesOf(resource);
  if (namespace) objects.push({ group: '', kind: 'Namespace', namespace: '', name: namespace });
  const account = accountOfToken(resource.object);
  if (account) objects.push({ group: '', kind: 'ServiceAccount', namespace, name: account });

  const needs = objects.map((object) => ({
    key: identityKey(object),
    description: describeIdentity(object),
  }));
  if (group.includes('.'))
    needs.push({ key: `${group}/${kind}`, description: `the CRD of ${kind}.${group}` });
  return needs;
}

/** The ServiceAccount of a token Secret, without which Kubernetes deletes the Secret. */
function accountOfToken(object: KubeObject): string | undefined {
  const isToken = object.kind === 'Secret' && object.type === 'kubernetes.io/service-account-token';
  return isToken ? annotationOf(object, 'kubernetes.io/service-account.name') : undefined;
}

/** The keys of the needs that an object meets. */
export function provisionsOf(object: KubeObject): string[] {
  const itself = identityKey(scopedIdentityOf(object));
  return isCrd(object) ? [itself, definedKindOf(object)] : [itself];
}

/** The objects that one names in `depends-on`, or copies a value from when it is applied. */
export function dependenciesOf(resource: Resource): Identity[] {
  return [...dependsOn(resource), ...substitutionsOf(resource).map(({ source }) => source)];
}

function dependsOn(resource: Resource): Identity[] {
  const references = annotationOf(resource.object, DEPENDS_ON)?.split(',') ?? [];
  return references.map((reference) => {
    const [, group, namespace = '', kind, name] =
      /^([^/]*)\/(?:namespaces\/([^/]+)\/)?([^/]+)\/([^/]+)$/.exec(reference.trim()) ?? [];
    if (group !== undefined && kind && name) return { group, kind, namespace, name };
    throw new DiagnosticError(
      'depends-on-invalid',
      `"${reference.trim()}" in ${DEPENDS_ON} does not name an object.`,
      {
        at: resource,
        remedy:
          'Write <group>/namespaces/<namespace>/<kind>/<name>, or <group>/<kind>/<name> if it has no namespace.',
      },
    );
  });
}
