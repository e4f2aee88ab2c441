import { findFields, parseJsonPath } from '../../kubernetes/json-path.ts';
import { type Substitution, invalidMutation } from '../../kubernetes/mutation.ts';
import type { KubeObject, Resource } from '../../kubernetes/object.ts';
import { isSecretField, markSecretFields } from '../../secrets/definition.ts';
import { readSecretFields } from '../../secrets/marked-fields.ts';
import { type FieldPath, type Value, isCollection, put, valueAt } from '../../yaml/value.ts';

/** What a diff shows for a value that only applying will tell. */
export const KNOWN_AFTER_APPLY = '(known after apply)';

/** Makes one substitution in the object of `destination`. Gives false if the value is not known yet. */
export function substitute(
  destination: Resource,
  { source: { kind }, sourcePath, targetPath, token }: Substitution,
  source: KubeObject | undefined,
): boolean {
  const { object } = destination;
  const [from, to] = [
    fieldAt(source, sourcePath, destination),
    fieldAt(object, targetPath, destination),
  ];
  const [parent, key] = [to && valueAt(object, ...to.slice(0, -1)), to?.at(-1)];
  if (!to || key === undefined || !isCollection(parent))
    throw invalidMutation(destination, `it has no field ${targetPath}`);

  const found = from && valueAt(source, ...from);
  let value = found === undefined ? KNOWN_AFTER_APPLY : found;
  if (token !== undefined) {
    const text = valueAt(parent, key);
    if (typeof text !== 'string')
      throw invalidMutation(destination, `${targetPath} is not text, so it can hold no token`);
    value = text.split(token).join(textOf(value));
  }
  put(parent, key, value);
  if (from ? isSecretField(source, from) : kind === 'Secret')
    markSecretFields(object, [...readSecretFields(object), to]);
  return found !== undefined;
}

function fieldAt(
  object: KubeObject | undefined,
  text: string,
  at: Resource,
): FieldPath | undefined {
  const path = parseJsonPath(text);
  if (!path) throw invalidMutation(at, `the path ${text} is not supported`);
  const fields = findFields(object, path);
  if (fields.length > 1) throw invalidMutation(at, `${text} matches ${fields.length} fields`);
  return fields[0];
}

function textOf(value: Value): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
