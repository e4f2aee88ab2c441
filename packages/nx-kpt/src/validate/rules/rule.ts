import type { KubeObject } from '../../kubernetes/object.ts';
import { type Mapping, entriesOf, mappingAt } from '../../yaml/value.ts';
import { type Fault, faultIf } from '../fault.ts';
import { type FormatName, KUBERNETES_FORMATS } from '../schema/formats.ts';

/** Checks one value inside `object`. Its fields may have any type: the schema reports on those. */
export type Rule = (value: Mapping, object: KubeObject) => Fault[];

/** Rules by the name of the definition that they hold for. */
export type Rules = Readonly<Record<string, Rule>>;

/** Checks the keys of the mapping in `field`, and its values where they have a format too. */
export function checkEntries(
  parent: Mapping,
  field: string,
  keyFormat: FormatName,
  valueFormat?: FormatName,
): Fault[] {
  const keys = KUBERNETES_FORMATS[keyFormat];
  const values = valueFormat && KUBERNETES_FORMATS[valueFormat];
  return entriesOf(mappingAt(parent, field) ?? {}).flatMap(([key, value]) => {
    if (!keys.test(String(key))) {
      return [{ path: [field, key], reason: `has a key that must be ${keys.description}` }];
    }
    if (!values || typeof value !== 'string' || values.test(value)) return [];
    return [{ path: [field, key], reason: `must be ${values.description}` }];
  });
}

export function checkLabels(parent: Mapping, field: string): Fault[] {
  return checkEntries(parent, field, 'labelKey', 'labelValue');
}

export function atMostOne(value: Mapping, fields: readonly string[]): Fault[] {
  const [first = '', second] = fields.filter((field) => value[field] !== undefined);
  return second === undefined
    ? []
    : [{ path: [second], reason: `cannot be set along with ${first}` }];
}

export function exactlyOne(value: Mapping, fields: readonly string[]): Fault[] {
  const hasNone = fields.every((field) => value[field] === undefined);
  return [
    ...faultIf(hasNone, [], `needs one of ${fields.join(', ')}`),
    ...atMostOne(value, fields),
  ];
}
