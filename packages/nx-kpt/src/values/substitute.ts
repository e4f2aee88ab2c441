import type { KubeObject, Resource } from '../kubernetes/object.ts';
import { DiagnosticError, attemptOr } from '../support/diagnostic.ts';
import { readYaml } from '../yaml/read.ts';
import { textAt } from '../yaml/trivia.ts';
import { isCollection, put, valueAt } from '../yaml/value.ts';
import { assign } from './assign.ts';
import { type MarkedField, expand, markedFields, namesIn, recoverValues } from './markers.ts';
import { isPlaceholder } from './sources/source.ts';
import { holdsString } from './string-fields.ts';

/** On a setters file, the setters whose values are strings wherever they go. */
export const STRINGS_ANNOTATION = 'nx-kpt.dev/strings';

const LOOKS_LIKE_LIST = /^\s*(- |\[)/;

export interface Substitution {
  readonly values: ReadonlyMap<string, string>;
  readonly strings?: ReadonlySet<string>;
  /** Gives a pattern's other setters, when they cannot be recovered from the field's current text. */
  readonly knownValue?: (file: string, name: string) => string | undefined;
}

/** Fills in the fields whose markers name one of the values. */
export function substitute(resource: Resource, substitution: Substitution): void {
  for (const field of markedFields(resource.object)) {
    const names = namesIn(field.pattern);
    if (!names.some((name) => substitution.values.has(name))) continue;
    const current = valueAt(field.parent, field.key);
    const text = resolve(field, resource, substitution);
    const isString = holdsString(resource.object, field.path);
    if (Array.isArray(current) || (current === null && !isString && LOOKS_LIKE_LIST.test(text))) {
      setList(resource, field, text);
    } else {
      // As in kpt v0, a number or boolean becomes a string only when it gets a new value.
      const isDeclaredString =
        names.some((name) => substitution.strings?.has(name)) &&
        (typeof current === 'string' || text !== textAt(field.parent, field.key));
      assign(field.parent, field.key, text, isDeclaredString || isString);
    }
  }
}

function resolve(
  { parent, key, pattern, line, column }: MarkedField,
  { file, object }: Resource,
  { values, knownValue }: Substitution,
): string {
  const current = textAt(parent, key) ?? '';
  return expand(pattern, (name) => {
    const value =
      values.get(name) ??
      recoverValues(pattern, current).get(name) ??
      knownValue?.(file, name) ??
      recoverValues(pattern, current, values).get(name) ??
      recoverableValues(object, name).find((shown) =>
        recoverValues(pattern, current, new Map([[name, shown]])).has(name),
      );
    if (value !== undefined) return value;
    throw new DiagnosticError(
      'setter-missing',
      `the marker needs the setter "${name}", which has no value and cannot be told from the field.`,
      {
        at: { file, line, column },
        remedy: `Add it to the package's setters, or run its set target with --values ${name}=<value>`,
      },
    );
  });
}

/** The values of a setter that can be recovered from an object's marked fields. */
function recoverableValues(object: KubeObject, name: string): string[] {
  return markedFields(object).flatMap(
    ({ parent, key, pattern }) => recoverValues(pattern, textAt(parent, key) ?? '').get(name) ?? [],
  );
}

function setList(
  { file, object }: Resource,
  { parent, key, path, pattern, line, column }: MarkedField,
  text: string,
): void {
  const [name = ''] = namesIn(pattern);
  const at = { file, line, column };
  if (pattern !== `\${${name}}`) {
    throw new DiagnosticError(
      'list-marker-invalid',
      'the marker of a list must be one setter and nothing else.',
      { at, remedy: `Write: # kpt-set: \${${name}}` },
    );
  }
  const yaml = isPlaceholder(text) ? JSON.stringify([text]) : text;
  const items = attemptOr(null, () => readYaml(yaml, file)[0]?.value ?? []);
  if (!Array.isArray(items)) {
    throw new DiagnosticError(
      'list-value-invalid',
      `this field is a list, but the value of the setter "${name}" is not.`,
      { at, remedy: 'Give it a YAML list, such as [a, b].' },
    );
  }
  for (const [index, item] of items.entries()) {
    if (!isCollection(item) && holdsString(object, [...path, index]))
      items[index] = textAt(items, index) ?? '';
  }
  put(parent, key, items);
}
