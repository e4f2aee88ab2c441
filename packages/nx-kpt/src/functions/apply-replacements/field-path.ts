import type { Slot } from '../../yaml/compare.ts';
import { textAt } from '../../yaml/trivia.ts';
import { type Collection, isCollection, put, valueAt } from '../../yaml/value.ts';
import { compileRegex } from '../shared/regex.ts';

export interface Lookup {
  /** Whether to make what is missing on the way. The last field is left to the caller. */
  readonly create?: boolean;
  /** Whether the value in `[name=value]` is a regular expression, found anywhere in the field. */
  readonly asRegex?: boolean;
}

const ITEM = /^\[([^=]*)=(.*)\]$/s;

/** The fields at one of kustomize's paths, such as `spec.containers.[name=app].env.*.value`. */
export function fieldsAt(root: Collection, path: string, lookup: Lookup = {}): Slot[] {
  const descend = (parent: Collection, [part = '', ...rest]: readonly string[]): Slot[] =>
    childrenOf(parent, part, lookup).flatMap((slot) => {
      const [next] = rest;
      if (next === undefined) return [slot];
      const isList = /^(\d+|\*)$/.test(next) || ITEM.test(next);
      const child = valueAt(...slot) ?? (lookup.create ? put(...slot, isList ? [] : {}) : null);
      return isCollection(child) ? descend(child, rest) : [];
    });
  return descend(root, partsOf(path));
}

/** Dots separate the parts, except in brackets or after a backslash. */
function partsOf(path: string): string[] {
  const parts = path.match(/\[.*?\](?=\.|$)|(?:\\\.|[^.])+/gs) ?? [];
  return parts.map((part) =>
    (ITEM.test(part) ? part : part.replace(/^\[(.*)\]$/s, '$1')).replaceAll('\\.', '.'),
  );
}

function childrenOf(parent: Collection, part: string, { create, asRegex }: Lookup): Slot[] {
  if (!Array.isArray(parent)) {
    const isThere = create ? !ITEM.test(part) : valueAt(parent, part) !== undefined;
    return isThere ? [[parent, part]] : [];
  }
  const all = parent.map((_, index): Slot => [parent, index]);
  if (part === '*') return all;
  if (part === '-') return all.slice(-1);
  if (/^\d+$/.test(part)) {
    const index = Number(part);
    return index < parent.length + (create ? 1 : 0) ? [[parent, index]] : [];
  }

  const [, key, wanted = ''] = ITEM.exec(part) ?? [];
  if (key === undefined) return [];
  const matches = asRegex ? compileRegex(wanted) : (text: string): boolean => text === wanted;
  const found = all.filter((slot) => {
    const item = valueAt(...slot);
    const text = key === '' ? textAt(...slot) : isCollection(item) ? textAt(item, key) : undefined;
    return text !== undefined && matches(text);
  });
  if (found.length > 0 || !create) return found;
  return [[parent, parent.push(key === '' ? wanted : { [key]: wanted }) - 1]];
}
