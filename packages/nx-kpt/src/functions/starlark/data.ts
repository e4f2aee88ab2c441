import {
  type Budget,
  Dict,
  List,
  type Pair,
  type Value as StarlarkValue,
  Tuple,
  fail,
  fromUtf8,
  repr,
  toUtf8,
  typeOf,
} from '../../starlark/index.ts';
import { readPlain } from '../../yaml/scalar.ts';
import { putPlain, textAt, triviaAt, updateTrivia } from '../../yaml/trivia.ts';
import {
  type Collection,
  type Key,
  type Mapping,
  type Value,
  entriesOf,
  isCollection,
  isMapping,
  put,
  valueAt,
} from '../../yaml/value.ts';
import { restoreComments } from '../external/comments.ts';

const MAX_DEPTH = 200;

/** A mapping as a script sees it. Most scripts read few fields, so it is converted at its first use. */
export class MappingDict extends Dict {
  readonly mapping: Mapping;
  isUsed = false;

  constructor(mapping: Mapping) {
    super();
    this.mapping = mapping;
  }

  protected override initialPairs(): Pair[] {
    this.isUsed = true;
    return entriesOf(this.mapping).map(([key]) => [
      toUtf8(String(key)),
      fieldToStarlark(this.mapping, key),
    ]);
  }
}

export function toStarlark(value: Value): StarlarkValue {
  if (typeof value === 'string') return toUtf8(value);
  if (typeof value === 'number') return Number.isInteger(value) ? BigInt(value) : value;
  if (Array.isArray(value)) return new List(value.map((_, index) => fieldToStarlark(value, index)));
  return isMapping(value) ? new MappingDict(value) : value;
}

/** Converts a field. A number is read from its spelling, to keep `1.0` and large integers exact. */
function fieldToStarlark(parent: Collection, key: Key): StarlarkValue {
  const value = valueAt(parent, key) ?? null;
  if (typeof value !== 'number') return toStarlark(value);
  const text = textAt(parent, key) ?? '';
  if (/^-?[1-9]\d*$/.test(text)) return BigInt(text);
  return /^[^x]*[.e]/i.test(text) ? value : toStarlark(value);
}

/**
 * Converts a script's value to YAML data. `original` is what stood in its place before the script
 * ran. A mapping that is still there is updated in place, and so keeps its comments and key order.
 */
export function fromStarlark(
  budget: Budget,
  value: StarlarkValue,
  original?: Value,
  depth = 0,
): Value {
  budget.spend(1);
  if (typeof value === 'string') return fromUtf8(value);
  if (typeof value === 'bigint') return Number(value);
  if (typeof value === 'number' && !Number.isFinite(value))
    fail(`${repr(value)} is not a number that Kubernetes takes`);
  if (typeof value !== 'object' || value === null) return value;
  const isInPlace = value instanceof MappingDict && value.mapping === original;
  if (isInPlace && !value.isUsed) return value.mapping;
  if (depth > MAX_DEPTH)
    fail(`a ${value.type} contains itself, or is nested over ${MAX_DEPTH} deep`);

  const putField = (parent: Collection, key: Key, child: StarlarkValue): void => {
    const old = valueAt(original, key);
    const data = fromStarlark(budget, child, old, depth + 1);
    if (typeof child === 'bigint' && !Number.isSafeInteger(data)) {
      putPlain(parent, key, String(child));
      return;
    }
    if (isInPlace && data === old) return;
    put(parent, key, data);
    if (isInPlace && isCollection(old) && isCollection(data)) restoreComments(old, data);
    // Quote only a string that looks like another type, as the image does, for later setters.
    const quoted = typeof data === 'string' && readPlain(data) !== data;
    if (quoted || triviaAt(parent, key)?.quoted) updateTrivia(parent, key, { quoted });
  };
  if (value instanceof List || value instanceof Tuple) {
    const list: Value[] = [];
    value.items.forEach((item, index) => putField(list, index, item));
    return Array.isArray(original) && hasSameMappings(original, list) ? original : list;
  }
  if (!(value instanceof Dict)) fail(`a ${value.type} cannot be written as YAML`);
  const mapping = isInPlace ? value.mapping : {};
  for (const key of Object.keys(mapping)) if (!value.has(toUtf8(key))) delete mapping[key];
  for (const [key, child] of value.pairs()) putField(mapping, keyOf(key), child);
  return mapping;
}

function hasSameMappings(before: readonly Value[], after: readonly Value[]): boolean {
  return (
    before.length === after.length &&
    before.every((item, index) => isMapping(item) && item === after[index])
  );
}

function keyOf(key: StarlarkValue): string {
  if (typeof key === 'object') fail(`a ${typeOf(key)} cannot be a key in YAML`);
  return fromUtf8(String(key));
}
