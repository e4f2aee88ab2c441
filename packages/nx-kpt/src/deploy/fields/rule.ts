import type { KubeObject } from '../../kubernetes/object.ts';
import type { ManagedPath } from './field-set.ts';

export interface FieldContext {
  readonly declared: KubeObject;
  readonly live: KubeObject;
  /** Whether we, or a tool that deployed the object before us, set a field. */
  readonly isApplied: (path: ManagedPath) => boolean;
  /** Whether our last apply set a field, whoever manages it now. */
  readonly wasDeclared: (path: ManagedPath) => boolean;
  /** Whether any manager set a field. One that none did is a default of the server's. */
  readonly isManaged: (path: ManagedPath) => boolean;
  readonly setByHand: readonly ManagedPath[];
}

/**
 * Server-side apply removes only the fields that we manage. A rule gives others that would survive
 * this change or block it. We become their manager first, so that the server removes them too.
 */
export type FieldRule = (context: FieldContext) => ManagedPath[];
