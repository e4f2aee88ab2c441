import { type Slot, sameField } from '../../yaml/compare.ts';
import { updateTrivia, copyField, triviaAt, setTrivia, textAt } from '../../yaml/trivia.ts';
import {
  type Collection,
  type FieldPath,
  type Key,
  type Mapping,
  type Value,
  entriesOf,
  equal,
  isCollection,
  isMapping,
  put,
  valueAt,
} from '../../yaml/value.ts';
import { mergeLines } from './lines.ts';
import { isKeyed, matchItems } from './lists.ts';
import { type Side, type Sides, changedSide, mapSides } from './sides.ts';

export interface FieldConflict {
  /** Its place in the local document. */
  readonly path: FieldPath;
  readonly slots: Sides<Slot>;
}

/** Mappings of independent entries. Where one side lacks such a mapping, it counts as empty. */
const OPEN_MAPPINGS = new Set<Key | undefined>([
  'labels',
  'annotations',
  'data',
  'stringData',
  'binaryData',
]);

/** An item of these has exactly one source, so two additions with one name cannot be combined. */
const ONE_SOURCE_LISTS = new Set<Key | undefined>(['env', 'volumes']);

/** Merges three versions of a document, field by field, with the comments at the ends of lines. */
export async function mergeFields(
  documents: Sides<Value | undefined>,
  winner: Side,
): Promise<{ value: Value; conflicts: FieldConflict[] }> {
  const merger = new FieldMerger(winner);
  const result: Value[] = [];
  const slots = mapSides(documents, (document): Slot => [{ document }, 'document']);
  await merger.merge(slots, [result, 0], []);
  return { value: result[0] ?? null, conflicts: merger.conflicts };
}

class FieldMerger {
  readonly conflicts: FieldConflict[] = [];
  readonly #winner: Side;

  constructor(winner: Side) {
    this.#winner = winner;
  }

  async merge(slots: Sides<Slot>, destination: Slot, path: FieldPath): Promise<void> {
    const onlyChange = changedSide(slots, sameField);
    if (onlyChange) {
      copyField(...slots[onlyChange], ...destination);
      return;
    }

    const values = mapSides(slots, (slot) => valueAt(...slot));
    const combined = (await this.#collection(values, path)) ?? (await mergeStrings(values));
    if (combined === undefined) {
      const side = changedSide(slots, isSameValue) ?? this.#conflict(slots, path);
      copyField(...slots[side], ...destination);
      if (values.local === undefined || values.upstream === undefined) return;
    } else {
      const isGone = isCollection(combined) && entriesOf(combined).length === 0;
      if (isGone && (values.local === undefined || values.upstream === undefined)) return;
      put(...destination, combined);
      setTrivia(...destination, triviaAt(...slots.local));
    }
    this.#comment(slots, destination, path);
  }

  async #collection(
    values: Sides<Value | undefined>,
    path: FieldPath,
  ): Promise<Collection | undefined> {
    const { base, local, upstream } = values;
    const field = path.at(-1);
    if (base === undefined && ONE_SOURCE_LISTS.has(path.at(-2))) return undefined;
    const present = [local, upstream].filter((value) => value !== undefined);
    const inBoth = present.length === 2;
    if (present.every(isMapping) && (inBoth || OPEN_MAPPINGS.has(field))) {
      return this.#mapping(
        mapSides(values, (value) => (isMapping(value) ? value : {})),
        path,
      );
    }
    if (!present.every((value) => Array.isArray(value))) return undefined;
    const lists = mapSides(values, (value) => (Array.isArray(value) ? value : []));
    const hasHistory = inBoth && Array.isArray(base);
    return hasHistory || isKeyed(field, lists) ? this.#list(lists, path) : undefined;
  }

  async #mapping(mappings: Sides<Mapping>, path: FieldPath): Promise<Mapping> {
    const result: Mapping = {};
    for (const key of mergeKeyOrder(mappings)) {
      const slots = mapSides(mappings, (mapping): Slot => [mapping, key]);
      await this.merge(slots, [result, key], [...path, key]);
    }
    return result;
  }

  async #list(lists: Sides<Value[]>, path: FieldPath): Promise<Value[]> {
    const result: Value[] = [];
    for (const match of matchItems(path.at(-1), lists)) {
      const slots = mapSides(match, (item): Slot => (item ? [item.list, item.index] : [[], 0]));
      await this.merge(
        slots,
        [result, result.length],
        [...path, (match.local ?? match.base)?.index ?? 0],
      );
    }
    return result;
  }

  /** Merges a field's comment. If both sides changed it, the local one wins, except for markers. */
  #comment(slots: Sides<Slot>, destination: Slot, path: FieldPath): void {
    const comments = mapSides(slots, (slot) => triviaAt(...slot)?.comment);
    const isMarker = [comments.local, comments.upstream].some((text) => text?.includes('kpt-set:'));
    const side = changedSide(comments) ?? (isMarker ? this.#conflict(slots, path) : 'local');
    updateTrivia(...destination, { comment: comments[side] });
  }

  #conflict(slots: Sides<Slot>, path: FieldPath): Side {
    if (this.conflicts.at(-1)?.slots !== slots) this.conflicts.push({ path, slots });
    return this.#winner;
  }
}

function isSameValue(left: Slot, right: Slot): boolean {
  return equal(valueAt(...left), valueAt(...right)) && textAt(...left) === textAt(...right);
}

/** The local keys, with each of upstream's new ones before the key that follows it there. */
function mergeKeyOrder({ local, upstream }: Sides<Mapping>): string[] {
  const keys = Object.keys(local);
  let position = keys.length;
  for (const key of Object.keys(upstream).toReversed()) {
    if (Object.hasOwn(local, key)) position = keys.indexOf(key);
    else keys.splice(position, 0, key);
  }
  return keys;
}

/** Merges a multi-line string, such as a file inside a ConfigMap, line by line. */
async function mergeStrings({
  base,
  local,
  upstream,
}: Sides<Value | undefined>): Promise<string | undefined> {
  if (typeof base !== 'string' || typeof local !== 'string' || typeof upstream !== 'string') {
    return undefined;
  }
  const isBinary = [base, local, upstream].some((text) => text.includes('\0'));
  if (isBinary || !base.trim().includes('\n')) return undefined;
  const { text, conflicts } = await mergeLines({ base, local, upstream }, 'local');
  return conflicts.length === 0 ? text : undefined;
}
