import { fail } from '../errors.ts';
import { charactersOf, codePointsOf, fromCodePoint, fromUtf8, toUtf8 } from '../utf8.ts';
import { arithmetic, isNumeric, toFloat, toInt } from '../values/numbers.ts';
import { repr, str } from '../values/repr.ts';
import { Bytes, List, Tuple } from '../values/sequences.ts';
import { Dict, StarlarkSet } from '../values/tables.ts';
import { type Value, elementsOf, isTrue, typeOf } from '../values/value.ts';
import type { Arguments } from './arguments.ts';
import type { Functions } from './builtin.ts';
import { pairsOf } from './collection-methods.ts';

const BASES = new Map([
  ['0b', 2],
  ['0o', 8],
  ['0x', 16],
]);

export const CONVERSIONS: Functions = {
  'bool(x?, /)': (args) => isTrue(args.value(0)),
  'dict(pairs?, /, **kwargs)': (args) => new Dict(pairsOf(args)),
  'list(iterable?, /)': (args) => new List(args.items(0)),
  'set(iterable?, /)': (args) => new StarlarkSet(args.items(0)),
  'tuple(iterable?, /)': (args) => new Tuple(args.items(0)),
  'repr(x, /)': (args) => repr(args.value(0)),
  'str(x, /)': (args) => {
    const value = args.value(0);
    return value instanceof Bytes ? wellFormed(value.bytes) : str(value);
  },
  'bytes(x, /)': (args) => {
    const value = args.value(0);
    if (value instanceof Bytes) return value;
    if (typeof value === 'string') return new Bytes(wellFormed(value));
    if (!elementsOf(value)) args.refuse(0, 'string, bytes, or iterable of ints');
    return new Bytes(args.items(0).map(toByte).join(''));
  },
  'int(x, base?)': (args) => {
    const value = args.value(0);
    if (typeof value === 'string') return parseInteger(args, value, Number(args.int(1, 10n)));
    if (args.optional(1) !== undefined) fail("can't convert non-string with explicit base");
    if (typeof value === 'boolean') return BigInt(value);
    return isNumeric(value) ? toInt(value) : fail(`cannot convert ${typeOf(value)} to int`);
  },
  'float(x?, /)': (args) => {
    const value = args.optional(0);
    if (value === undefined || typeof value === 'boolean') return Number(value ?? 0);
    if (typeof value === 'string') return parseDecimal(value);
    return isNumeric(value) ? toFloat(value) : args.refuse(0, 'number or string');
  },
  'chr(i, /)': (args) => {
    const code = args.int(0);
    if (code < 0n) fail(`Unicode code point ${code} out of range (<0)`);
    if (code > 0x10ffffn)
      fail(`Unicode code point U+${code.toString(16).toUpperCase()} out of range (>0x10FFFF)`);
    return fromCodePoint(Number(code));
  },
  'ord(s, /)': (args) => {
    const value = args.value(0);
    if (value instanceof Bytes)
      return value.length() === 1
        ? BigInt(value.bytes.charCodeAt(0))
        : fail(`bytes has length ${value.length()}, want 1`);
    const { length } = charactersOf(args.string(0));
    if (length !== 1) fail(`string encodes ${length} Unicode code points, want 1`);
    return BigInt(codePointsOf(args.string(0))[0] ?? 0);
  },
};

function wellFormed(bytes: string): string {
  return toUtf8(fromUtf8(bytes));
}

function toByte(value: Value, index: number): string {
  if (typeof value !== 'bigint') fail(`at index ${index}, got ${typeOf(value)}, want int`);
  if (value < 0n || value > 255n)
    fail(`at index ${index}, ${value} out of range (want value in unsigned 8-bit range)`);
  return String.fromCharCode(Number(value));
}

/** With base 0, the text's prefix gives the base, as it does in a script. */
function parseInteger({ budget }: Arguments, text: string, given: number): bigint {
  if (given !== 0 && (given < 2 || given > 36)) fail('base must be an integer >= 2 && <= 36');
  const unsigned = text.toLowerCase().replace(/^[-+]/, '');
  const prefixed = BASES.get(unsigned.slice(0, 2));
  const base = given || (prefixed ?? 10);
  const digits = Array.from(base === prefixed ? unsigned.slice(2) : unsigned, (digit) =>
    parseInt(digit, base),
  );
  const isOldOctal = given === 0 && /^0+[1-9]/.test(unsigned);
  if (digits.length === 0 || digits.some(Number.isNaN) || isOldOctal)
    fail(`invalid literal with base ${given}: ${text}`);

  let value = 0n;
  for (const digit of digits)
    value = (arithmetic(budget, '*', value, BigInt(base)) as bigint) + BigInt(digit);
  return text.startsWith('-') ? -value : value;
}

function parseDecimal(text: string): number {
  if (/^[-+]?nan$/i.test(text)) return NaN;
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  if (!/^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text)) fail(`invalid float literal: ${text}`);
  return Number.isFinite(Number(text)) ? Number(text) : fail('floating-point number too large');
}
