import { RE2JS, RE2JSException } from 're2js';
import { remember } from '../../support/collections.ts';
import { count, didYouMean } from '../../support/words.ts';
import { type Value, equal, isMapping, valueAt } from '../../yaml/value.ts';
import { type Fault, faultIf } from '../fault.ts';
import type { Format } from './formats.ts';
import type { Schema } from './schema.ts';

/** What a schema asks of a value itself, once its type is right. */
export function checkLimits(value: Value, schema: Schema, format: Format | undefined): Fault[] {
  if (schema.enum?.length && !schema.enum.some((choice) => equal(choice, value))) {
    return [choiceFault(value, schema.enum)];
  }
  if (typeof value === 'number') return checkNumber(value, schema);
  if (typeof value === 'string') return checkText(value, schema, format);
  if (isMapping(value)) {
    return checkSize(
      Object.keys(value).length,
      schema.minProperties,
      schema.maxProperties,
      'field',
    );
  }
  if (!Array.isArray(value)) return [];
  return [
    ...checkSize(value.length, schema.minItems, schema.maxItems, 'item'),
    ...checkUnique(value, schema),
  ];
}

function choiceFault(value: Value, choices: readonly Value[]): Fault {
  const words = choices.filter((choice) => typeof choice === 'string');
  return {
    path: [],
    reason: `must be one of ${choices.map((choice) => JSON.stringify(choice)).join(', ')}`,
    remedy: typeof value === 'string' ? didYouMean(value, words).trim() : undefined,
    about: 'choice',
  };
}

function checkNumber(value: number, schema: Schema): Fault[] {
  const largest = schema.format === 'int32' ? 2 ** 31 - 1 : Infinity;
  const { minimum = -Infinity, maximum = largest, multipleOf } = schema;
  const steps = multipleOf ? value / multipleOf : 0;
  return [
    ...(schema.exclusiveMinimum
      ? faultIf(value <= minimum, [], `must be more than ${minimum}`)
      : faultIf(value < minimum, [], `must be at least ${minimum}`)),
    ...(schema.exclusiveMaximum
      ? faultIf(value >= maximum, [], `must be less than ${maximum}`)
      : faultIf(value > maximum, [], `must be at most ${maximum}`)),
    ...faultIf(
      Math.abs(steps - Math.round(steps)) > 1e-9,
      [],
      `must be a multiple of ${multipleOf ?? 1}`,
    ),
  ];
}

function checkText(text: string, schema: Schema, format: Format | undefined): Fault[] {
  const { pattern, minLength, maxLength } = schema;
  if (format && !format.test(text)) return [{ path: [], reason: `must be ${format.description}` }];
  if (pattern && compile(pattern)?.matcher(text).find() === false) {
    return [{ path: [], reason: `must match ${pattern}` }];
  }
  if (minLength === undefined && maxLength === undefined) return [];
  return checkSize(Array.from(text).length, minLength, maxLength, 'character');
}

const patterns = new Map<string, RE2JS | undefined>();

/** Compiles with the server's own engine, which never backtracks. Gives nothing where it fails. */
export function compile(pattern: string): RE2JS | undefined {
  return remember(patterns, pattern, () => {
    try {
      return RE2JS.compile(pattern);
    } catch (error) {
      if (error instanceof RE2JSException) return undefined;
      throw error;
    }
  });
}

function checkSize(size: number, least = 0, most = Infinity, unit: string): Fault[] {
  if (size < least) return [{ path: [], reason: `must have at least ${count(least, unit)}` }];
  return size > most ? [{ path: [], reason: `must have at most ${count(most, unit)}` }] : [];
}

function checkUnique(items: readonly Value[], schema: Schema): Fault[] {
  const keys = schema['x-kubernetes-list-map-keys'];
  if (!keys && schema['x-kubernetes-list-type'] !== 'set') return [];
  const firsts = new Map<string, number>();
  return items.flatMap((item, index) => {
    const identity = JSON.stringify(keys?.map((key) => valueAt(item, key)) ?? item);
    const first = remember(firsts, identity, () => index);
    const what = keys ? `the ${keys.join(' and ')} of ` : '';
    return faultIf(first !== index, [index], `repeats ${what}item ${first}`);
  });
}
