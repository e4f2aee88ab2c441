import { DiagnosticError } from '../../../support/diagnostic.ts';
import { describeCommit } from '../../inventory/inventory.ts';
import type { Check, CheckContext } from './rule.ts';

/** With `--refuse-older`, refuses to apply a commit over a newer one. */
export const olderCommit: Check = ({ downgrade, options }) => {
  if (!downgrade || !options.refuseOlder) return [];
  const remedy = 'Apply the newer commit. To go back on purpose, leave out --refuse-older.';
  return [{ error: new DiagnosticError('commit-older', describeDowngrade(downgrade), { remedy }) }];
};

export function describeDowngrade({ from, to }: NonNullable<CheckContext['downgrade']>): string {
  return `this checkout is at commit ${describeCommit(to)}, which is older than the commit last applied, ${describeCommit(from)}.`;
}
