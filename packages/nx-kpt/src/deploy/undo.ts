import { DiagnosticError, attemptAsync, diagnostic, diagnosticsOf } from '../support/diagnostic.ts';
import { approve } from './check/check.ts';
import type { CheckContext } from './check/rules/rule.ts';
import { type ApplyState, executePlan } from './execute/execute.ts';
import type { Snapshot } from './execute/snapshot.ts';
import { isSameInventory } from './inventory/store.ts';
import { Report, isDrift } from './model/changes.ts';
import type { ApplyOptions, Reporting } from './model/options.ts';
import { replanning } from './model/outdated.ts';
import type { OtherPackages } from './observe/other-packages.ts';
import { planApply } from './plan-apply.ts';
import type { DeployUnit, Desired } from './unit.ts';

interface FailedApply {
  readonly unit: DeployUnit;
  readonly desired: Desired;
  readonly others: OtherPackages;
  readonly state: ApplyState;
}

/** Only what the failed apply created is left to prune, so none of it needs a flag. */
const REMOVING_ALL = { prune: true, allowEmpty: true, pruneProtected: true };

/** Under `--rollback-on-failure`, applies the state from before a failure. Gives the error to show. */
export async function undoFailure(
  error: unknown,
  failed: FailedApply,
  options: Reporting<ApplyOptions>,
): Promise<unknown> {
  const { snapshot, recorder } = failed.state;
  const hasLostLock = error instanceof DiagnosticError && error.code === 'lock-lost';
  if (!snapshot || snapshot.isEmpty || hasLostLock || options.signal?.aborted) return error;

  options.progress('failed, so rolling back');
  const report = new Report();
  const failure = await attemptAsync(() => restore(failed, snapshot, { ...options, report }));
  for (const change of report.changes)
    options.report.add(
      isDrift(change) ? { ...change, note: change.note ?? 'rolled back' } : change,
    );
  for (const text of report.warnings) options.report.warn(text);
  if (!failure) await recorder?.finish('rolled back');

  const ending = failure
    ? diagnostic('error', 'rollback-failed', `the rollback failed too:\n${failure.message}`)
    : diagnostic(
        'error',
        'rolled-back',
        'the package was rolled back to its state before this run.',
      );
  return DiagnosticError.of([...diagnosticsOf(error), ending]);
}

async function restore(
  failed: FailedApply,
  snapshot: Snapshot,
  options: Reporting<ApplyOptions>,
): Promise<void> {
  const { unit } = failed;
  const { resources, origin } = await snapshot.state();
  const desired = { ...failed.desired, resources, decrypted: resources, origin };
  const others = failed.others.declaring(new Map([[unit, resources]]));
  const state = { secrets: others.secrets, inventoryLeft: failed.state.inventoryLeft };

  const apply = (wait: boolean): Promise<void> =>
    replanning(async () => {
      const terms = { ...options, ...REMOVING_ALL, wait, triedNeeds: undefined };
      const plan = approve(
        (await planApply(unit, desired, others, terms, performance.now())) as CheckContext,
      );
      // The lock was free for a moment, and what another run did with it is not ours to undo.
      if (
        !isSameInventory(plan.observation.inventories.current?.object, state.inventoryLeft?.object)
      )
        throw new DiagnosticError(
          'rollback-overtaken',
          'another run has applied the package since.',
        );
      await executePlan(plan, state, terms);
    });

  const failure = await attemptAsync(() => apply(options.wait));
  if (!(failure instanceof DiagnosticError)) return;
  if (!options.wait) throw failure;
  // Pruning follows the wait, and what the run created must go even if the old state is not ready.
  await apply(false);
  options.report.warn(`after the rollback: ${failure.reason}`);
}
