import type { Resource } from '../kubernetes/object.ts';
import { type FieldPath, formatPath } from '../yaml/value.ts';
import type { Fault } from './fault.ts';

/** `unchecked` says that an object's fields were compared with no schema. */
export type Severity = 'error' | 'warning' | 'unchecked';

export interface Remark {
  readonly severity: Severity;
  /** The field whose line to point at. */
  readonly path: FieldPath;
  /** A sentence about the object, with no full stop. */
  readonly message: string;
  readonly remedy?: string;
}

export interface Finding extends Remark {
  readonly resource: Resource;
}

export function errorOf({ path, reason, remedy }: Fault): Remark {
  return { severity: 'error', path, message: `${formatPath(path) || 'it'} ${reason}`, remedy };
}
