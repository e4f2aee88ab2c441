import {
  type Collection,
  type Value,
  entriesOf,
  isCollection,
  isMapping,
} from '../../yaml/value.ts';
import { writeField } from '../../yaml/write.ts';

/** Go's YAML library compares the runs of digits in keys as numbers. */
const naturalKey = (key: string): string =>
  key.replace(/\d+/g, (digits) => digits.padStart(20, '0'));

/** YAML in the layout of Go's library: keys are sorted, and a list is not indented under its key. */
export function dumpYaml(value: Value): string {
  return hasFields(value) ? dumpFields(value, '') : writeField([value], 0, '').slice('- '.length);
}

function hasFields(value: Value | undefined): value is Collection {
  return isCollection(value) && entriesOf(value).length > 0;
}

function dumpFields(parent: Collection, indent: string): string {
  const fields = entriesOf(parent);
  if (isMapping(parent))
    fields.sort(([a], [b]) => (naturalKey(String(a)) < naturalKey(String(b)) ? -1 : 1));
  const lines = fields.map(([key, child]) => {
    if (!hasFields(child)) return writeField(parent, key, indent);
    const inner = `${indent}  `;
    if (Array.isArray(parent)) return `${indent}- ${dumpFields(child, inner).slice(inner.length)}`;
    const head = writeField({ [key]: null }, key, indent).replace(/ null\n$/, '\n');
    return head + dumpFields(child, Array.isArray(child) ? indent : inner);
  });
  return lines.join('');
}
