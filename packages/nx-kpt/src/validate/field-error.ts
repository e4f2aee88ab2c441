import type { Diagnostic } from '../support/diagnostic.ts';
import { type FieldPath, formatPath } from '../yaml/value.ts';

/** Something wrong with a field. It never quotes the value, which may be a secret. */
export interface FieldError {
  readonly path: FieldPath;
  /** Completes a sentence that starts with the field's path. */
  readonly reason: string;
  readonly remedy?: string;
  /** The code of its diagnostic. The default is `invalid-value`. */
  readonly code?:
    'unknown-field' | 'wrong-type' | 'unknown-choice' | 'missing-field' | 'invalid-key';
}

/** One error where `isInvalid`, else none. */
export function errorIf(isInvalid: boolean, path: FieldPath, reason: string): FieldError[] {
  if (!isInvalid) return [];
  return [{ path, reason, code: reason.startsWith('is required') ? 'missing-field' : undefined }];
}

/** Puts `path` in front of the path of each error. */
export function below(path: FieldPath, errors: readonly FieldError[]): FieldError[] {
  return errors.map((error) => ({ ...error, path: [...path, ...error.path] }));
}

/** Whether the server fails to decode the object, before it validates anything. */
export function isDecodingError({ code }: FieldError): boolean {
  return code === 'unknown-field' || code === 'wrong-type';
}

/**
 * A diagnostic that has a field's path, and no file and line yet. Its message has neither the
 * object's name nor a full stop: `locate` adds both.
 */
export type FieldDiagnostic = Diagnostic & { readonly path: FieldPath };

export function diagnosticOf({ path, reason, remedy, code }: FieldError): FieldDiagnostic {
  const message = `${formatPath(path) || 'it'} ${reason}`;
  return { severity: 'error', code: code ?? 'invalid-value', path, message, remedy };
}
