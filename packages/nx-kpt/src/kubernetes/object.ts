import type { Location } from '../support/diagnostic.ts';
import { clone } from '../yaml/trivia.ts';
import { type Mapping, stringAt, valueAt } from '../yaml/value.ts';

export interface KubeObject extends Mapping {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

export interface Metadata extends Mapping {
  name: string;
  namespace?: string;
}

/** An object, with the file that it belongs to and the line where it starts there. */
export interface Resource extends Location {
  readonly object: KubeObject;
}

/** What makes an object one object to a cluster. The core group and no namespace are empty. */
export interface Identity {
  readonly group: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** The annotation with the id of the inventory that an object belongs to. */
export const OWNING_INVENTORY = 'config.k8s.io/owning-inventory';

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}

export function versionOf(apiVersion: string): string {
  return apiVersion.slice(apiVersion.indexOf('/') + 1);
}

/** `apps/Deployment`, or `/Service` in the core group. */
export function groupKindOf({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return `${groupOf(apiVersion)}/${kind}`;
}

export function identityOf({ apiVersion, kind, metadata }: KubeObject): Identity {
  return {
    group: groupOf(apiVersion),
    kind,
    namespace: metadata.namespace ?? '',
    name: metadata.name,
  };
}

/** A string that is equal for equal identities. */
export function identityKey({ group, kind, namespace, name }: Identity): string {
  return `${group}/${kind}/${namespace}/${name}`;
}

/** `Deployment shop/cart` */
export function describeIdentity({ kind, namespace, name }: Identity): string {
  return namespace ? `${kind} ${namespace}/${name}` : `${kind} ${name}`;
}

export function describeObject(object: KubeObject): string {
  return describeIdentity(identityOf(object));
}

export function annotationOf(object: Mapping, name: string): string | undefined {
  return stringAt(object, 'metadata', 'annotations', name);
}

/** Whether an object is marked as input for functions, and not for a cluster. */
export function isLocalConfig(object: KubeObject): boolean {
  const mark = valueAt(object, 'metadata', 'annotations', 'config.kubernetes.io/local-config');
  return mark !== undefined && mark !== 'false' && mark !== false;
}

export function isNamespace({ apiVersion, kind }: KubeObject): boolean {
  return apiVersion === 'v1' && kind === 'Namespace';
}

export function isCrd({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'CustomResourceDefinition' && groupOf(apiVersion) === 'apiextensions.k8s.io';
}

/** The kind that a CRD defines, in the form of `groupKindOf`. */
export function definedKindOf({ spec }: KubeObject): string {
  return `${stringAt(spec, 'group') ?? ''}/${stringAt(spec, 'names', 'kind') ?? ''}`;
}

export function cloneResource(resource: Resource): Resource {
  return { ...resource, object: clone(resource.object) };
}
