import type { Slot } from '../yaml/compare.ts';
import { readPlain } from '../yaml/scalar.ts';
import { putPlain, triviaAt, updateTrivia } from '../yaml/trivia.ts';
import { type Collection, type Key, put, valueAt } from '../yaml/value.ts';

/**
 * Gives a field a setter's value. As in kpt, a quoted field stays a string, and elsewhere `3` is a
 * number and `true` a boolean. But text that would not survive the reading (`007`, `1.10`, `no`)
 * stays text, unless the field already holds that kind of value.
 */
export function assign(parent: Collection, key: Key, text: string, mustBeString: boolean): void {
  const isQuoted = triviaAt(parent, key)?.quoted;
  if (!mustBeString && !isQuoted && readsAsTyped(parent, key, text)) putPlain(parent, key, text);
  else putString([parent, key], text);
}

/** Writes a string, whatever it looks like. The field keeps its comment, and so its marker. */
export function putString(slot: Slot, text: string): void {
  put(...slot, text);
  if (triviaAt(...slot)?.literal !== undefined) updateTrivia(...slot, { literal: undefined });
}

function readsAsTyped(parent: Collection, key: Key, text: string): boolean {
  const plain = readPlain(text);
  if (typeof plain === 'string' || text === '') return false;
  if (plain === null) return text === 'null';
  if (String(plain) === text || /^-?[1-9]\d*$/.test(text)) return true;
  if (/^0\d/.test(text))
    return /mode$/i.test(String(key)) || /^0\d/.test(triviaAt(parent, key)?.literal ?? '');
  return typeof plain === typeof valueAt(parent, key);
}
