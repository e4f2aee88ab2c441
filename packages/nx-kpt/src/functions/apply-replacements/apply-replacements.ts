import { type Resource, describeObject } from '../../kubernetes/object.ts';
import { asObject } from '../../package/resources.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { putString } from '../../values/assign.ts';
import type { Slot } from '../../yaml/compare.ts';
import { clone, putPlain, textAt, textsOf } from '../../yaml/trivia.ts';
import {
  type Collection,
  type Mapping,
  entriesOf,
  isCollection,
  listAt,
  mappingAt,
  put,
  valueAt,
} from '../../yaml/value.ts';
import type { KrmFunction } from '../function.ts';
import { CONFIG_API_VERSION, listOfConfig, unusableConfig } from '../shared/config.ts';
import { wrongType } from '../shared/fields.ts';
import { fieldsAt } from './field-path.ts';
import { type Filter, identityFilters, metadataFilters } from './selector.ts';

/** The major version of kustomize whose replacements a version of the function uses. */
type Kustomize = 4 | 5;

/** A scalar is copied as text, as the field that it goes to may decide its type. */
type Copied = { readonly text: string; readonly isString: boolean } | { readonly data: Collection };

const DEFAULT_PATH = 'metadata.name';

export const applyReplacementsKustomize4 = applyReplacements(4);
export const applyReplacementsKustomize5 = applyReplacements(5);

function applyReplacements(kustomize: Kustomize): KrmFunction {
  return {
    scope: 'set',
    run({ resources, config }) {
      if (config?.apiVersion !== CONFIG_API_VERSION || config.kind !== 'ApplyReplacements')
        throw unusableConfig(config, `an ApplyReplacements of ${CONFIG_API_VERSION}`);

      for (const replacement of listOfConfig(config, 'replacements')) {
        if (!replacement.targets) fail('has no targets.', 'List them under "targets".');
        const value = sourceValueOf(replacement, resources);
        for (const target of listOfConfig(replacement, 'targets')) {
          const isSelected = filterOf(target, kustomize);
          for (const resource of resources)
            if (isSelected(resource.object)) copyTo(resource, target, value, kustomize);
        }
      }
      for (const { object } of resources) asObject(object);
      return { resources };
    },
  };
}

function sourceValueOf(replacement: Mapping, resources: readonly Resource[]): Copied {
  const source = mappingAt(replacement, 'source');
  const literal = textAt(replacement, 'sourceValue');
  if (literal !== undefined && !source) return { text: literal, isString: true };
  if (literal !== undefined || !source)
    return fail('must have one source.', 'Give it either "source" or "sourceValue".');

  const filters = identityFilters(source);
  const found = resources.filter(({ object }) => filters.every((matches) => matches(object)));
  const [resource] = found;
  if (!resource || found.length > 1) {
    const names = found.map(({ object }) => describeObject(object)).join(', ') || 'nothing';
    fail(
      `must have one source, but ${JSON.stringify(source)} selects ${names}.`,
      'Correct its kind, name or namespace.',
    );
  }
  const path = textsOf(source).fieldPath || DEFAULT_PATH;
  const [slot] = fieldsAt(resource.object, path);
  const value = (slot && valueAt(...slot)) ?? null;
  if (!slot || value === null || (isCollection(value) && entriesOf(value).length === 0))
    fail(
      `finds nothing at ${path} in ${describeObject(resource.object)}.`,
      'Correct its fieldPath.',
    );

  const { delimiter, index } = optionsOf(source);
  if (isCollection(value) && delimiter) throw wrongType(resource, slot, 'text that can be split');
  if (isCollection(value)) return { data: clone(value) };
  const whole = textAt(...slot) ?? '';
  const text = delimiter ? whole.split(delimiter)[index] : whole;
  if (text !== undefined) return { text, isString: typeof value === 'string' };
  return fail(`finds no part ${index} in ${path}.`, 'Correct its index, which counts from 0.');
}

function filterOf(target: Mapping, kustomize: Kustomize): Filter {
  const select = mappingAt(target, 'select') ?? fail('has a target with no "select".', 'Add one.');
  const asRegex = kustomize === 5;
  const required = [...identityFilters(select, { asRegex }), ...metadataFilters(select)];
  const rejections = listOfConfig(target, 'reject')
    .flatMap((reject) => [identityFilters(reject, { asRegex }), metadataFilters(reject)])
    .filter((filters) => filters.length > 0);
  return (object) =>
    required.every((matches) => matches(object)) &&
    !rejections.some((filters) => filters.every((matches) => matches(object)));
}

function copyTo(resource: Resource, target: Mapping, value: Copied, kustomize: Kustomize): void {
  const { create, delimiter, index } = optionsOf(target);
  const paths = listAt(target, 'fieldPaths').map((path) =>
    isCollection(path) ? '' : String(path),
  );
  for (const path of paths.length > 0 ? paths : [DEFAULT_PATH]) {
    const slots = fieldsAt(resource.object, path, { create, asRegex: kustomize === 5 || !create });
    if (slots.length === 0 && kustomize === 5) {
      throw new DiagnosticError(
        'replacement-target-missing',
        `${describeObject(resource.object)} has no field ${path} to replace.`,
        {
          at: resource,
          remedy: 'Correct the path, reject this resource, or set "create: true" in the options.',
        },
      );
    }
    for (const slot of slots) {
      if (!delimiter) write(slot, value, kustomize);
      else if ('data' in value || isCollection(valueAt(...slot)))
        throw wrongType(resource, slot, 'text that can be split');
      else write(slot, { ...value, text: splice(slot, delimiter, index, value.text) }, kustomize);
    }
  }
}

/** Replaces one part of a field's text. An index outside the parts adds one at that end. */
function splice(slot: Slot, delimiter: string, index: number, text: string): string {
  const parts = (valueAt(...slot) === null ? '' : (textAt(...slot) ?? '')).split(delimiter);
  return parts.toSpliced(Math.max(index, 0), index < 0 ? 0 : 1, text).join(delimiter);
}

function write(slot: Slot, value: Copied, kustomize: Kustomize): void {
  if ('data' in value) {
    put(...slot, clone(value.data));
    return;
  }
  const old = valueAt(...slot);
  // A field keeps its type. kustomize 5 gives a new one the type that its text has unquoted.
  const isNew = old === undefined || old === null;
  const takesSourceType = isCollection(old) || (isNew && kustomize === 4);
  const isString = takesSourceType ? value.isString : typeof old === 'string';
  if (isString || value.text === '') putString(slot, value.text);
  else putPlain(...slot, value.text);
}

function optionsOf(parent: Mapping): { create: boolean; delimiter: string; index: number } {
  const options = mappingAt(parent, 'options') ?? {};
  const { delimiter = '', index } = textsOf(options);
  return { create: options.create === true, delimiter, index: Number(index) || 0 };
}

function fail(reason: string, remedy: string): never {
  throw new DiagnosticError('replacement-invalid', `a replacement ${reason}`, { remedy });
}
