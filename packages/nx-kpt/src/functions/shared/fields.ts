import { type Resource, describeObject } from '../../kubernetes/object.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { putString } from '../../values/assign.ts';
import type { Slot } from '../../yaml/compare.ts';
import { putPlain, triviaAt } from '../../yaml/trivia.ts';
import { type Mapping, isMapping, put, valueAt } from '../../yaml/value.ts';

/** Writes a string if the old value was in quotes, and otherwise what the text means unquoted. */
export function putKeepingQuotes(slot: Slot, text: string): void {
  if (triviaAt(...slot)?.quoted) putString(slot, text);
  else putPlain(...slot, text);
}

/** Writes labels or annotations into the mapping at `slot`, which is made if it is missing. */
export function putEntries(
  resource: Resource,
  slot: Slot,
  entries: Readonly<Record<string, string>>,
): void {
  const mapping = ensureMappingAt(resource, slot);
  for (const [key, value] of Object.entries(entries)) putString([mapping, key], value);
}

/** The mapping at `slot`, made if it is missing or null. Any other value is never overwritten. */
export function ensureMappingAt(resource: Resource, slot: Slot): Mapping {
  const value = valueAt(...slot) ?? put(...slot, {});
  if (isMapping(value)) return value;
  throw wrongType(resource, slot, 'a mapping');
}

export function wrongType(resource: Resource, [, key]: Slot, wanted: string): DiagnosticError {
  return new DiagnosticError(
    'function-input-invalid',
    `"${key}" in ${describeObject(resource.object)} is not ${wanted}.`,
    {
      at: resource,
      remedy: 'Correct it, or leave the resource out of this function with "exclude".',
    },
  );
}
