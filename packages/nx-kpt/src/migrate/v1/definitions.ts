import type { Kptfile } from '../../package/kptfile.ts';
import { textAt, textsOf } from '../../yaml/trivia.ts';
import {
  type Mapping,
  type Value,
  listAt,
  mappingAt,
  mappingsAt,
  stringAt,
  valueAt,
} from '../../yaml/value.ts';
import { writeYaml } from '../../yaml/write.ts';
import type { Report } from './report.ts';

export interface Setter {
  readonly name: string;
  /** As apply-setters takes it: a list is written as YAML text. */
  readonly value: string;
  readonly isList?: boolean;
  readonly isString?: boolean;
  readonly description?: string;
}

/** The `openAPI.definitions` of a v1alpha1 Kptfile, by their full names. */
export type Definitions = ReadonlyMap<string, Mapping>;

/** A definition as a v1 marker, with the setters that it needs. */
export interface ResolvedDefinition {
  readonly pattern: string;
  readonly setters: readonly Setter[];
}

const EXTENSION = 'x-k8s-cli';
const KEPT_KEYWORDS = new Set([EXTENSION, 'type', 'description']);

export function definitionsOf({ data }: Kptfile): Definitions {
  const definitions = mappingAt(data, 'openAPI', 'definitions') ?? {};
  return new Map(Object.keys(definitions).map((key) => [key, mappingAt(definitions, key) ?? {}]));
}

/** The full names that a marker's short name can stand for. */
export function keysFor(name: string): string[] {
  return [`io.k8s.cli.setters.${name}`, `io.k8s.cli.substitutions.${name}`];
}

export function keyOfReference(reference: string): string {
  return reference.replace(/^#\/definitions\//, '');
}

export function setterOf(definition: Mapping): Setter | undefined {
  const setter = mappingAt(definition, EXTENSION, 'setter');
  const { name, value = '' } = textsOf(setter);
  if (!name) return undefined;
  const isList = definition.type === 'array' || Array.isArray(setter?.listValues);
  const choices = mappingAt(setter, 'enumValues') ?? {};
  return {
    name,
    value: isList ? listText(listAt(setter, 'listValues')) : (textAt(choices, value) ?? value),
    isList,
    isString: definition.type === 'string',
    description: stringAt(definition, 'description'),
  };
}

/** The same text for the same items, however they were written. */
export function listText(items: Value[]): string {
  return writeYaml(structuredClone(items));
}

/** Undefined if the definition, or one that it refers to, is missing or part of a cycle. */
export function resolveDefinition(
  definitions: Definitions,
  key: string,
  visiting: readonly string[] = [],
): ResolvedDefinition | undefined {
  const definition = definitions.get(key);
  if (!definition || visiting.includes(key)) return undefined;
  const setter = setterOf(definition);
  if (setter) return { pattern: `\${${setter.name}}`, setters: [setter] };
  const substitution = mappingAt(definition, EXTENSION, 'substitution');
  if (!substitution) return undefined;

  const parts = new Map<string, ResolvedDefinition>();
  for (const { marker, ref = '' } of mappingsAt(substitution, 'values').map(textsOf)) {
    const part = resolveDefinition(definitions, keyOfReference(ref), [...visiting, key]);
    if (!marker || !part) return undefined;
    parts.set(marker, part);
  }
  return fillIn(textAt(substitution, 'pattern') ?? '', parts);
}

/** Replaces a substitution's markers in one pass, since one marker may occur inside another, or inside a value. */
function fillIn(
  pattern: string,
  parts: ReadonlyMap<string, ResolvedDefinition>,
): ResolvedDefinition | undefined {
  const markers = [...parts.keys()]
    .filter((marker) => pattern.includes(marker))
    .sort((a, b) => b.length - a.length);
  if (markers.length === 0) return undefined;
  const anyMarker = new RegExp(markers.map((text) => text.replace(/\W/g, '\\$&')).join('|'), 'g');
  return {
    pattern: pattern.replace(anyMarker, (marker) => parts.get(marker)?.pattern ?? marker),
    setters: markers.flatMap((marker) => parts.get(marker)?.setters ?? []),
  };
}

/** Reports the rules on a setter's value, which are lost since v1 has no such rules. */
export function reportLostRules({ file }: Kptfile, definitions: Definitions, report: Report): void {
  for (const [key, definition] of definitions) {
    if (!definition[EXTENSION]) report.add('dropped', { file }, `the schema ${key}.`);
    const setter = setterOf(definition);
    if (!setter) continue;
    const rules = [
      ...Object.keys(definition).filter((keyword) => !KEPT_KEYWORDS.has(keyword)),
      ...['required', 'enumValues'].filter((rule) =>
        valueAt(definition, EXTENSION, 'setter', rule),
      ),
    ];
    if (rules.length > 0)
      report.add(
        'dropped',
        { file },
        `the rules of the setter "${setter.name}": ${rules.join(', ')}.`,
      );
  }
}
