import { type KubeObject, type Resource, groupOf, versionOf } from '../../kubernetes/object.ts';
import type { Slot } from '../../yaml/compare.ts';
import { textsOf } from '../../yaml/trivia.ts';
import { type Collection, isCollection, put, valueAt } from '../../yaml/value.ts';
import { invalidConfig, listOfConfig } from './config.ts';
import { wrongType } from './fields.ts';

/** kustomize's way to name a field. A group, version or kind that is left out matches all. */
export interface FieldSpec {
  readonly group?: string;
  readonly version?: string;
  readonly kind?: string;
  /** Keys joined by slashes. Lists are passed through, and a key ending in `[]` is never made. */
  readonly path: string;
  readonly create?: boolean;
}

/** The specs that a config adds under `field`, which was once called `fieldSpecs`. */
export function additionalSpecs(config: KubeObject, field: string): FieldSpec[] {
  if (config[field] && config.fieldSpecs) {
    throw invalidConfig(
      `the config has both fieldSpecs and ${field}.`,
      `Move the entries of fieldSpecs, which is the old name, to ${field}.`,
    );
  }
  return listOfConfig(config, config.fieldSpecs ? 'fieldSpecs' : field).map((spec) => {
    const { group, version, kind, path } = textsOf(spec);
    if (path) return { group, version, kind, path, create: spec.create === true };
    throw invalidConfig(
      `an entry of ${field} has no path.`,
      'Give it one, such as "path: spec/selector".',
    );
  });
}

/** The fields that specs name in a resource. Those to be created may still be missing. */
export function fieldsNamedBy(specs: readonly FieldSpec[], resource: Resource): Slot[] {
  const { apiVersion, kind } = resource.object;
  const descend = (parent: Collection, path: readonly string[], create: boolean): Slot[] => {
    if (Array.isArray(parent))
      return parent.filter(isCollection).flatMap((item) => descend(item, path, create));

    const [name = '', ...rest] = path;
    const slot: Slot = [parent, name.replace(/\[\]$/, '')];
    const isMissing = (valueAt(...slot) ?? null) === null;
    if (isMissing && (!create || name.endsWith('[]'))) return [];
    if (rest.length === 0) return [slot];

    const child = isMissing ? put(...slot, {}) : valueAt(...slot);
    if (isCollection(child)) return descend(child, rest, create);
    throw wrongType(resource, slot, 'a mapping or a list');
  };

  return specs
    .filter(
      (spec) =>
        (!spec.kind || spec.kind === kind) &&
        (!spec.group || spec.group === groupOf(apiVersion)) &&
        (!spec.version || spec.version === versionOf(apiVersion)),
    )
    .flatMap(({ path, create = false }) => descend(resource.object, keysOf(path), create));
}

function keysOf(path: string): string[] {
  return path
    .replace(/^\//, '')
    .split(/(?<!\\)\//)
    .map((key) => key.replaceAll('\\/', '/'));
}
