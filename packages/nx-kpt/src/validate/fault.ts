import type { FieldPath } from '../yaml/value.ts';

/** Something wrong with a field. It never quotes the value, which may be a secret. */
export interface Fault {
  readonly path: FieldPath;
  /** Completes a sentence that starts with the field's path. */
  readonly reason: string;
  readonly remedy?: string;
  /**
   * `field` and `type` keep the server from reading the object at all. `choice` is a value that
   * an enumeration lacks, as the schema of another release might not.
   */
  readonly about?: 'field' | 'type' | 'choice';
}

/** One fault where `isBroken`, else none. */
export function faultIf(isBroken: boolean, path: FieldPath, reason: string): Fault[] {
  return isBroken ? [{ path, reason }] : [];
}

/** Faults found inside the field at `path`, as seen from above it. */
export function below(path: FieldPath, faults: readonly Fault[]): Fault[] {
  return faults.map((fault) => ({ ...fault, path: [...path, ...fault.path] }));
}
