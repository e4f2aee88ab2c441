import { approve } from './check/check.ts';
import { dryRunPlan } from './check/dry-run.ts';
import { refuseDuplicates } from './check/duplicates.ts';
import { describeDowngrade } from './check/rules/older-commit.ts';
import type { CheckContext } from './check/rules/rule.ts';
import { waitForLock } from './inventory/lock.ts';
import type { Reporting } from './model/options.ts';
import type { Observation } from './observe/observation.ts';
import { observe } from './observe/observe.ts';
import type { Checkout, OtherPackages } from './observe/other-packages.ts';
import { type PlanOptions, Prerequisites } from './observe/prerequisites.ts';
import { scheduleHooks } from './plan/hooks.ts';
import { type DryRunResults, writesObjects } from './plan/plan.ts';
import { draftPlan } from './plan/planner.ts';
import { reportingWarnings } from './requests/refusals.ts';
import type { DeployUnit, Desired } from './unit.ts';

/** The keys of what other packages should provide before this one is planned again. */
export interface Needs {
  readonly needs: readonly string[];
}

/**
 * Observes the cluster as it is at `since` or later, drafts a plan, and has the server try it. It
 * writes nothing, and gives what `approve` needs to decide.
 */
export async function planApply(
  unit: DeployUnit,
  desired: Desired,
  others: OtherPackages,
  options: Reporting<PlanOptions>,
  since: number,
): Promise<CheckContext | Needs> {
  const prerequisites = new Prerequisites({ unit, others, options });
  await prerequisites.checkKinds();
  if (prerequisites.needs.size > 0) return { needs: [...prerequisites.needs] };

  if (!options.dryRun) await waitForLock(unit, unit.inventory, options);
  const observation = await observe(unit, desired, others, options, since);
  const draft = draftPlan(observation, options);
  await prerequisites.checkObjects(observation);
  if (prerequisites.needs.size > 0) return { needs: [...prerequisites.needs] };

  const downgrade = await findDowngrade(observation, others.checkout);
  if (downgrade && !options.refuseOlder) options.report.warn(describeDowngrade(downgrade));
  // What can be refused without the server's help is refused before a request for each object.
  if (!options.dryRun)
    approve({ plan: { ...draft, dryRunResults: new Map() }, options, downgrade });

  // A first apply has nothing to break, so it is spared a second request for each object.
  const isFirstApply = observation.live.size + observation.inventories.entries.size === 0;
  const cluster = reportingWarnings(unit.cluster, options.report);
  const dryRunResults: DryRunResults =
    isFirstApply && !options.dryRun
      ? new Map()
      : await dryRunPlan(cluster, draft, prerequisites, options);
  const plan = scheduleHooks(draft, dryRunResults);
  if (writesObjects(plan)) await refuseDuplicates(unit, others);
  return { plan, options, downgrade };
}

async function findDowngrade(
  { desired: { origin }, inventories }: Observation,
  checkout: Checkout,
): Promise<CheckContext['downgrade']> {
  const [from, to] = [inventories.current?.commit, origin.commit];
  if (origin.source !== 'render' || !to || !from || to.id === from.id) return undefined;
  return (await checkout.isOlderThan(from)) ? { from, to } : undefined;
}
