import { posix } from 'node:path';
import { type KubeObject, type Resource, describeObject } from '../../kubernetes/object.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { joinPath } from '../../support/paths.ts';
import { textsOf } from '../../yaml/trivia.ts';
import { mappingAt } from '../../yaml/value.ts';

export const LOCAL_CONFIG = 'config.kubernetes.io/local-config';

/** The file that kpt gives a new object, from its package. */
export function defaultFileOf({ kind, metadata }: KubeObject): string {
  return posix.join(metadata.namespace ?? '', `${kind.toLowerCase()}_${metadata.name}.yaml`);
}

export function newResource(object: KubeObject, folder: string): Resource {
  return { object, file: joinPath(folder, defaultFileOf(object)) };
}

export function annotationsOf(
  { metadata }: KubeObject,
  ...except: string[]
): Record<string, string> {
  const annotations = Object.entries(textsOf(mappingAt(metadata, 'annotations')));
  return Object.fromEntries(annotations.filter(([name]) => !except.includes(name)));
}

/** For a resource that tells a function what to generate. `reason` follows the resource's name. */
export function invalidResource(
  resource: Resource,
  reason: string,
  remedy: string,
): DiagnosticError {
  return new DiagnosticError(
    'function-input-invalid',
    `${describeObject(resource.object)} ${reason}`,
    { at: resource, remedy },
  );
}
