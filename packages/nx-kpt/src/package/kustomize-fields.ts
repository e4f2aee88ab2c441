import { type FieldPath, type Value, isMapping, stringAt, valueAt } from '../yaml/value.ts';

/**
 * The paths of the fields that match a pattern such as `patches.*.path`, where `*` is every item of
 * a list. kustomize reads its files with Go's JSON decoder, so the case of a key does not count.
 */
export function kustomizeFields(document: Value | undefined, pattern: string): FieldPath[] {
  let paths: FieldPath[] = [[]];
  for (const step of pattern.split('.'))
    paths = paths.flatMap((path) =>
      keysMatching(valueAt(document, ...path), step).map((key) => [...path, key]),
    );
  return paths;
}

/** The text of the field that matches a pattern. */
export function kustomizeField(document: Value | undefined, pattern: string): string | undefined {
  const path = kustomizeFields(document, pattern).at(-1);
  return path && stringAt(document, ...path);
}

function keysMatching(parent: Value | undefined, step: string): FieldPath {
  if (step === '*') return Array.isArray(parent) ? [...parent.keys()] : [];
  const keys = isMapping(parent) ? Object.keys(parent) : [];
  return keys.filter((key) => key.toLowerCase() === step.toLowerCase());
}
