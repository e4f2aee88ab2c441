import type { Environment } from '@marcbachmann/cel-js';
import { Patterns } from '../support/patterns.ts';
import { define, defineNamespace, fail } from './library.ts';
import { CelUnavailable, celEntries } from './values.ts';

const TIMESTAMP = 'google.protobuf.Timestamp';
const DURATION = 'google.protobuf.Duration';
const RADIXES: Readonly<Record<string, number>> = { b: 2, o: 8, d: 10, x: 16, X: 16 };

/** Regular expressions, and the string functions and conversions that the library lacks. */
export function defineStrings(environment: Environment): void {
  const patterns = new Patterns();
  const findAll = (text: string, pattern: string, limit = -1n): string[] => {
    const compiled = patterns.compile(pattern) ?? fail('a regular expression is not valid');
    const matcher = compiled.matcher(text);
    const found: string[] = [];
    while (BigInt(found.length) !== limit && matcher.find()) found.push(matcher.group() ?? '');
    return found;
  };
  const matches = (text: string, pattern: string): boolean => findAll(text, pattern, 1n).length > 0;

  define(environment, {
    'matches__(string, string): bool': matches,
    'string.matches__(string): bool': matches,
    'string.find(string): string': (text: string, pattern: string) =>
      findAll(text, pattern, 1n)[0] ?? '',
    'string.findAll(string): list<string>': findAll,
    'string.findAll(string, int): list<string>': findAll,
    'string.charAt(int): string': (text: string, index: bigint) =>
      [...Array.from(text), ''][Number(index)] ?? fail('an index is out of range'),
    'string.replace(string, string): string': replace,
    'string.replace(string, string, int): string': replace,
    'string.format(list): string': format,
    [`string(${TIMESTAMP}): string`]: display,
    [`string(${DURATION}): string`]: display,
    [`int(${TIMESTAMP}): int`]: (time: Date) => BigInt(Math.floor(time.getTime() / 1000)),
    'int(uint): int': (value: { value: bigint }) => value.value,
    [`timestamp(${TIMESTAMP}): ${TIMESTAMP}`]: (time: Date) => time,
    [`duration(${DURATION}): ${DURATION}`]: (duration: unknown) => duration,
  });
  defineNamespace(environment, 'strings', {
    'quote(string): string': (text: string) => JSON.stringify(text),
  });
}

function replace(text: string, from: string, to: string, limit = -1n): string {
  let count = 0n;
  return text.replaceAll(from, () => (limit < 0n || count++ < limit ? to : from));
}

function format(template: string, values: readonly unknown[]): string {
  const rest = [...values];
  return template.replace(/%(?:\.(\d+))?(.)/g, (_, precision: string | undefined, verb: string) => {
    if (verb === '%') return '%';
    const value = rest.length > 0 ? rest.shift() : fail('format() has too few arguments');
    if (verb === 's') return display(value);
    if (verb === 'f' && typeof value === 'number') return value.toFixed(Number(precision ?? 6));
    const radix = RADIXES[verb];
    if (radix === undefined || typeof value !== 'bigint') {
      throw new CelUnavailable(`format() with %${verb} for this type`);
    }
    return verb === 'X' ? value.toString(radix).toUpperCase() : value.toString(radix);
  });
}

/** A value as `%s` writes it. */
function display(value: unknown): string {
  if (value instanceof Date) return value.toISOString().replace(/\.?0*Z$/, 'Z');
  const nested = (item: unknown): string =>
    typeof item === 'string' ? JSON.stringify(item) : display(item);
  if (Array.isArray(value)) return `[${value.map(nested).join(', ')}]`;
  const pairs = celEntries(value)?.map(([key, item]) => `${nested(key)}:${nested(item)}`);
  return pairs ? `{${pairs.sort().join(', ')}}` : String(value);
}
