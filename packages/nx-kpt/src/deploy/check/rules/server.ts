import { describeIdentity } from '../../../kubernetes/object.ts';
import { DiagnosticError } from '../../../support/diagnostic.ts';
import type { Manifest } from '../../desired/manifests.ts';
import { type Conflict, describeConflicts } from '../../fields/managers.ts';
import type { Check } from './rule.ts';

/** Refuses what the server refused in the dry run. */
export const serverRefusal: Check = ({ plan }) =>
  [...plan.dryRunResults.values()].flatMap(({ refusal }) => (refusal ? { error: refusal } : []));

/** Refuses to take a field from a controller or another tool without `--force-conflicts`. */
export const fieldConflict: Check = ({ plan, options }) =>
  [...plan.dryRunResults].flatMap(([{ manifest }, { conflicts = [] }]) => {
    if (conflicts.length === 0 || options.forceConflicts) return [];
    const note = `needs --force-conflicts: ${describeConflicts(conflicts)}`;
    return {
      error: conflictError(manifest, conflicts),
      missingFlag: { note, keys: [manifest.key] },
    };
  });

export function conflictError(manifest: Manifest, conflicts: readonly Conflict[]): DiagnosticError {
  return new DiagnosticError(
    'field-conflict',
    `${describeIdentity(manifest.address)} has a field conflict: ${describeConflicts(conflicts)}.`,
    {
      at: manifest,
      remedy: 'Leave the field out of the manifest, or take it with --force-conflicts.',
    },
  );
}
