import { structuredPatch } from 'diff';
import { OWNING_INVENTORY } from '../kubernetes/object.ts';
import { hideSecretFields } from '../secrets/hide-fields.ts';
import { align } from '../yaml/compare.ts';
import {
  type Collection,
  type FieldPath,
  type Mapping,
  type Value,
  entriesOf,
  equal,
  formatPath,
  isCollection,
  mappingAt,
  valueAt,
} from '../yaml/value.ts';
import { writeField, writeYaml } from '../yaml/write.ts';

const BOOKKEEPING = ['creationTimestamp', 'generation', 'managedFields', 'resourceVersion', 'uid'];
/** Left out of diffs, since it repeats the whole object. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/**
 * Lines that start with `-`, `+` or a space, for each field that differs between two versions of an
 * object. A version that is undefined does not exist. Secret values are hidden.
 */
export function diffObjects(before: Mapping | undefined, after: Mapping | undefined): string[] {
  const [from, to] = hideSecretFields(before && presentable(before), after && presentable(after));
  if (from && to) return diffValues(from, to, []);
  const whole = from ?? to;
  return whole ? prefixed(to ? '+' : '-', writeYaml(whole, { comments: false })) : [];
}

function presentable(object: Mapping): Mapping {
  const annotations = { ...mappingAt(object, 'metadata', 'annotations') };
  delete annotations[LAST_APPLIED];
  delete annotations[OWNING_INVENTORY];
  const metadata = { ...mappingAt(object, 'metadata') };
  for (const field of BOOKKEEPING) delete metadata[field];
  metadata.annotations = entriesOf(annotations).length > 0 ? annotations : undefined;
  return { ...object, metadata, status: undefined };
}

function diffValues(
  before: Value | undefined,
  after: Value | undefined,
  path: FieldPath,
): string[] {
  if (equal(before, after)) return [];
  if (isCollection(before) && isCollection(after) && Array.isArray(before) === Array.isArray(after))
    return diffCollections(before, after, path);
  if (typeof before === 'string' && typeof after === 'string' && /\n./.test(before + after)) {
    const { hunks } = structuredPatch('', '', before, after, '', '', { context: 2 });
    const lines = hunks.flatMap((hunk) => hunk.lines.map((line) => line.replace(/^./, '$&   ')));
    return [`  ${formatPath(path)}:`, ...lines];
  }
  return [...field('-', before, path), ...field('+', after, path)];
}

function diffCollections(before: Collection, after: Collection, path: FieldPath): string[] {
  const pairs = align(before, after);
  const survivors = new Set(pairs.map(([, from]) => from));
  return [
    ...entriesOf(before)
      .filter(([key]) => !survivors.has(key))
      .flatMap(([key, value]) => field('-', value, [...path, key])),
    ...pairs.flatMap(([to, from]) =>
      diffValues(from === undefined ? undefined : valueAt(before, from), valueAt(after, to), [
        ...path,
        to,
      ]),
    ),
  ];
}

function field(sign: string, value: Value | undefined, path: FieldPath): string[] {
  if (value === undefined) return [];
  const text = writeField({ key: value }, 'key', '', { comments: false }).slice('key'.length);
  return prefixed(sign, formatPath(path) + text);
}

function prefixed(sign: string, text: string): string[] {
  return text
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => `${sign} ${line}`);
}
