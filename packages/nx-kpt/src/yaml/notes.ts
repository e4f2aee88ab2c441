import { readPlain } from './scalar.ts';
import {
  type Collection,
  type Key,
  type Mapping,
  type Value,
  entriesOf,
  isCollection,
  put,
  valueAt,
} from './value.ts';

/**
 * What the source says about a field besides its value. Documents are plain data, which keeps the
 * code that changes them plain; their notes are kept beside them, by collection and key. So use
 * `clone` and `copyField`, which carry notes along, where a spread would leave them behind.
 */
export interface Note {
  /** The comment at the end of the field's line, after the `#`. Setter markers are these. */
  readonly comment?: string;
  /** The line of that comment. */
  readonly line?: number;
  /** The comment lines above the field, each without its `#`. */
  readonly above?: string;
  /** The field was in quotes or a block, so it is a string whatever it holds. */
  readonly quoted?: boolean;
  /** The spelling of a number or boolean, where it is not the usual one: `1.10`, `0755`, `yes`. */
  readonly literal?: string;
}

const notes = new WeakMap<Collection, Map<string, Note>>();

/** The notes of a collection's fields, by key. Most collections have none. */
export function notesOf(collection: Collection): ReadonlyMap<string, Note> | undefined {
  return notes.get(collection);
}

export function noteAt(collection: Collection, key: Key): Note | undefined {
  return notes.get(collection)?.get(String(key));
}

/** Adds to a field's note. A property given as `undefined` is removed. */
export function annotate(collection: Collection, key: Key, note: Note): void {
  setNote(collection, key, Object.assign({}, noteAt(collection, key), note));
}

export function setNote(collection: Collection, key: Key, note: Note | undefined): void {
  const known = notes.get(collection);
  if (!note) known?.delete(String(key));
  else if (known) known.set(String(key), note);
  else notes.set(collection, new Map([[String(key), note]]));
}

/** Whether any field inside a collection, at any depth, has a comment. */
export function hasComments(collection: Collection): boolean {
  return entriesOf(collection).some(([key, child]) => {
    const { comment, above } = noteAt(collection, key) ?? {};
    return (comment ?? above) !== undefined || (isCollection(child) && hasComments(child));
  });
}

/** A scalar field as the user wrote it, whatever its type: `1.10` and not `1.1`. */
export function textAt(collection: Collection, key: Key): string | undefined {
  const value = valueAt(collection, key);
  if (value === undefined || isCollection(value)) return undefined;
  if (typeof value === 'string') return value;
  const literal = noteAt(collection, key)?.literal;
  return literal !== undefined && readPlain(literal) === value ? literal : String(value);
}

/** The fields of a mapping as text, the way a ConfigMap is read. Null and collections are empty. */
export function textsOf(mapping: Mapping = {}): Record<string, string> {
  return Object.fromEntries(
    entriesOf(mapping).map(([key, value]) => [
      key,
      value === null ? '' : (textAt(mapping, key) ?? ''),
    ]),
  );
}

/** Sets a field to what `text` means when it stands unquoted, keeping its spelling. */
export function putPlain(collection: Collection, key: Key, text: string): void {
  put(collection, key, readPlain(text));
  annotate(collection, key, { literal: text, quoted: undefined });
}

/** A deep copy with its notes. */
export function clone<T extends Value>(value: T): T {
  if (!isCollection(value)) return value;
  const copy: Collection = Array.isArray(value) ? [] : {};
  for (const [key, child] of entriesOf(value)) put(copy, key, clone(child));
  const known = notes.get(value);
  if (known) notes.set(copy, new Map(known));
  return copy as T;
}

/** Copies a field with its notes, if it is present. */
export function copyField(
  from: Collection,
  fromKey: Key,
  to: Collection,
  toKey: Key = fromKey,
): void {
  const value = valueAt(from, fromKey);
  if (value === undefined) return;
  put(to, toKey, clone(value));
  setNote(to, toKey, noteAt(from, fromKey));
}
