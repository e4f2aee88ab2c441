import { DEPENDS_ON } from '../../kubernetes/needs.ts';
import {
  type KubeObject,
  type Resource,
  annotationOf,
  describeObject,
  groupKindOf,
} from '../../kubernetes/object.ts';
import { remember } from '../../support/collections.ts';
import { putString } from '../../values/assign.ts';
import { textAt, textsOf } from '../../yaml/trivia.ts';
import { ensureMapping } from '../../yaml/value.ts';
import type { KrmFunction } from '../function.ts';
import { entriesOfConfig, invalidConfig, isConfigMap, requireConfig } from '../shared/config.ts';
import { type FieldSpec, additionalSpecs, fieldsNamedBy } from '../shared/field-specs.ts';
import { wrongType } from '../shared/fields.ts';
import { updateReferences } from './references.ts';

/** The kinds that are never renamed, since other objects depend on their names. */
const KEEPS_ITS_NAME =
  /\/(CustomResourceDefinition|Namespace)$|^apiregistration\.k8s\.io\/APIService$|^kpt\.dev\/Kptfile$/;
/** A `depends-on` annotation with one object: what is before its name, its group, its kind and its name. */
const DEPENDENCY = /^(([\w.-]*)\/(?:namespaces\/[\w.-]*\/)?([\w.-]*)\/)([\w.-]*)$/;

interface Edit {
  readonly substring: string;
  readonly apply: (name: string) => string;
}

export const ensureNameSubstringV01 = ensureNameSubstring('v0.1');
export const ensureNameSubstringV02 = ensureNameSubstring('v0.2');

function ensureNameSubstring(version: 'v0.1' | 'v0.2'): KrmFunction {
  return {
    scope: 'set',
    run({ resources, config: given }) {
      const config = requireConfig(given, 'EnsureNameSubstring');
      const edit = editOf(config);
      const specs = [{ path: 'metadata/name' }, ...additionalSpecs(config, 'additionalNameFields')];
      const oldIds = new Set(
        resources.map(({ object }) => `${groupKindOf(object)}/${object.metadata.name}`),
      );
      const renamed = new Map<string, KubeObject[]>();

      for (const resource of resources) {
        const { object } = resource;
        const oldName = object.metadata.name;
        // The kpt of v0.1 did not give a function its own config among the resources.
        if (version === 'v0.1' && describeObject(object) === describeObject(config)) continue;
        if (KEEPS_ITS_NAME.test(groupKindOf(object)) || !editFields(resource, specs, edit))
          continue;
        if (object.metadata.name !== oldName) remember(renamed, oldName, () => []).push(object);
        if (version === 'v0.2') updateDependency(object, oldIds, edit);
      }
      if (renamed.size > 0) for (const resource of resources) updateReferences(resource, renamed);
      return { resources };
    },
  };
}

function editOf(config: KubeObject): Edit {
  const { editMode, substring: ownSubstring } = textsOf(config);
  const entries = isConfigMap(config)
    ? Object.entries(entriesOfConfig(config, 'data'))
    : [[editMode || 'prepend', ownSubstring]];
  const [[mode, substring] = []] = entries;
  if (entries.length !== 1 || !substring || (mode !== 'prepend' && mode !== 'append')) {
    throw invalidConfig(
      'ensure-name-substring needs one substring to prepend or append.',
      isConfigMap(config)
        ? 'Set either "prepend" or "append", and nothing else.'
        : 'Set "substring", and "editMode" to prepend or append.',
    );
  }
  return { substring, apply: (name) => (mode === 'prepend' ? substring + name : name + substring) };
}

/** Returns whether any field lacked the substring. */
function editFields(
  resource: Resource,
  specs: readonly FieldSpec[],
  { substring, apply }: Edit,
): boolean {
  let hasChanged = false;
  for (const slot of fieldsNamedBy(specs, resource)) {
    const [parent, key] = slot;
    const text = key in parent ? textAt(parent, key) : '';
    if (text === undefined) throw wrongType(resource, slot, 'a single value');
    if (text.includes(substring)) continue;
    putString(slot, apply(text));
    hasChanged = true;
  }
  return hasChanged;
}

function updateDependency(object: KubeObject, oldIds: ReadonlySet<string>, { apply }: Edit): void {
  const [, start, group = '', kind = '', name = ''] =
    DEPENDENCY.exec(annotationOf(object, DEPENDS_ON) ?? '') ?? [];
  if (start !== undefined && oldIds.has(`${group}/${kind}/${name}`))
    putString([ensureMapping(object.metadata, 'annotations'), DEPENDS_ON], start + apply(name));
}
