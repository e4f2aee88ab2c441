import { fail, suggestion } from '../errors.ts';
import { type Value, asObject, typeOf } from '../values/value.ts';
import type { MethodTable } from './builtin.ts';
import { DICT_METHODS, LIST_METHODS, SET_METHODS } from './collection-methods.ts';
import { BYTES_METHODS, STRING_METHODS } from './string-methods.ts';

const METHODS_BY_TYPE = new Map<string, MethodTable<never>>([
  ['bytes', BYTES_METHODS],
  ['dict', DICT_METHODS],
  ['list', LIST_METHODS],
  ['set', SET_METHODS],
  ['string', STRING_METHODS],
]);

/** A value's method or field, if it has one of that name. */
export function findAttribute(value: Value, name: string): Value | undefined {
  const bind = METHODS_BY_TYPE.get(typeOf(value))?.get(name);
  return bind ? bind(value as never) : asObject(value)?.field?.(name);
}

export function attributeNamesOf(value: Value): string[] {
  return [
    ...(METHODS_BY_TYPE.get(typeOf(value))?.keys() ?? asObject(value)?.fieldNames?.() ?? []),
  ].sort();
}

/** `value.name` */
export function getAttribute(value: Value, name: string): Value {
  const attribute = findAttribute(value, name);
  if (attribute !== undefined) return attribute;
  return fail(
    `${typeOf(value)} has no .${name} field or method${suggestion(name, attributeNamesOf(value), '.')}`,
  );
}

/** `object.name = value` */
export function setAttribute(assignee: Value, name: string, value: Value): void {
  const object = asObject(assignee);
  if (!object?.setField) fail(`can't assign to .${name} field of ${typeOf(assignee)}`);
  object.setField(name, value);
}
