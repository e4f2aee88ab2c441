import {
  type Identity,
  type KubeObject,
  OWNING_INVENTORY,
  annotationOf,
  groupOf,
} from '../../kubernetes/object.ts';
import { REMOVALS } from '../../kubernetes/removed-apis.ts';
import {
  type Mapping,
  ensureMapping,
  equal,
  mappingAt,
  mappingsAt,
  stringAt,
} from '../../yaml/value.ts';

const MOVED_KINDS = new Map(
  REMOVALS.flatMap(({ apiVersion, kind, replacement }) =>
    replacement ? [[`${groupOf(apiVersion)}/${kind}`, groupOf(replacement.apiVersion)]] : [],
  ),
);

export function ownerOf(live: KubeObject): string | undefined {
  return annotationOf(live, OWNING_INVENTORY) || undefined;
}

export function setOwner(object: KubeObject, id: string | undefined): void {
  ensureMapping(object.metadata, 'annotations')[OWNING_INVENTORY] = id;
}

export function withOwner(object: KubeObject, id: string | undefined): KubeObject {
  return withAnnotation(object, OWNING_INVENTORY, id);
}

export function withAnnotation(
  object: KubeObject,
  name: string,
  value: string | undefined,
): KubeObject {
  const annotations = { ...mappingAt(object, 'metadata', 'annotations'), [name]: value };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export function withoutOwner(object: KubeObject): KubeObject {
  return withOwner(object, undefined);
}

export function uidOf(live: KubeObject): string {
  return stringAt(live, 'metadata', 'uid') ?? '';
}

/** The UIDs in an object's `ownerReferences`. The cluster deletes it when all of those are gone. */
export function parentUidsOf(live: KubeObject): string[] {
  return mappingsAt(live, 'metadata', 'ownerReferences').flatMap((it) => stringAt(it, 'uid') ?? []);
}

export function isTerminating(live: KubeObject): boolean {
  return live.metadata.deletionTimestamp !== undefined;
}

/** Whether an object asks to stay in the cluster when it leaves its package. */
export function hasKeepAnnotation(live: KubeObject): boolean {
  return (
    annotationOf(live, 'cli-utils.sigs.k8s.io/on-remove') === 'keep' ||
    annotationOf(live, 'client.lifecycle.config.k8s.io/deletion') === 'detach'
  );
}

/** An object without what changes when nobody has changed it. */
export function contentOf(live: KubeObject): Mapping {
  const metadata = { ...live.metadata, resourceVersion: undefined, managedFields: undefined };
  return { ...live, apiVersion: undefined, kind: undefined, metadata, status: undefined };
}

export function hasSameContent(before: KubeObject | undefined, after: KubeObject): boolean {
  return before === after || (before !== undefined && equal(contentOf(before), contentOf(after)));
}

/** An Ingress under `extensions` is the same object as the one under `networking.k8s.io`. */
export function inCurrentGroup(identity: Identity): Identity {
  const group = MOVED_KINDS.get(`${identity.group}/${identity.kind}`);
  return group === undefined ? identity : { ...identity, group };
}

export function isStatefulSet({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'StatefulSet' && apiVersion.startsWith('apps/');
}
