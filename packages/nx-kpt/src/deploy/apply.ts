import { attempt, throwAll } from '../support/diagnostic.ts';
import { approve, findRefusals } from './check/check.ts';
import type { CheckContext } from './check/rules/rule.ts';
import { type ApplyState, executePlan } from './execute/execute.ts';
import { Snapshot } from './execute/snapshot.ts';
import { RevisionRecorder } from './history/recorder.ts';
import { type Outcome, Report } from './model/changes.ts';
import type { ApplyOptions, Reporting } from './model/options.ts';
import { replanning } from './model/outdated.ts';
import type { OtherPackages } from './observe/other-packages.ts';
import type { PlanOptions } from './observe/prerequisites.ts';
import { type Needs, planApply } from './plan-apply.ts';
import { helmRecordWarnings } from './plan/helm-release.ts';
import { changesOfPlan } from './report/plan.ts';
import { undoFailure } from './undo.ts';
import type { DeployUnit, Desired } from './unit.ts';

/** Makes a unit run what is desired. A dry run reports the plan instead. */
export async function applyUnit(
  unit: DeployUnit,
  desired: Desired,
  others: OtherPackages,
  given: PlanOptions,
): Promise<Outcome | Needs> {
  const report = new Report();
  const options = { ...given, report };
  const state: ApplyState = {
    secrets: others.secrets,
    recorder: options.history ? new RevisionRecorder(unit, desired, options) : undefined,
    snapshot: options.rollbackOnFailure ? new Snapshot(unit) : undefined,
  };
  try {
    return await replanning(async (isFirst) => {
      // A later plan returns no needs, since the first may already have written objects.
      const terms = isFirst ? options : { ...options, triedNeeds: undefined };
      const planned = await planApply(
        unit,
        desired,
        others,
        terms,
        isFirst ? 0 : performance.now(),
      );
      if ('needs' in planned) return planned;
      if (options.dryRun) return preview(planned, options);
      const plan = approve(planned);
      if (options.adopt) for (const text of helmRecordWarnings(plan)) report.warn(text);
      await executePlan(plan, state, options);
      return report.outcome();
    });
  } catch (error) {
    return report.outcome(await undoFailure(error, { unit, desired, others, state }, options));
  }
}

function preview(context: CheckContext, options: Reporting<ApplyOptions>): Outcome {
  const { plan } = context;
  const { report } = options;
  const refusals = findRefusals(context);
  for (const change of changesOfPlan(plan, refusals, options)) report.add(change);
  if (options.adopt) for (const text of helmRecordWarnings(plan)) report.warn(text);
  const fatal = refusals.filter(({ missingFlag }) => !missingFlag).map(({ error }) => error);
  const missingFlags = refusals.filter(({ missingFlag }) => missingFlag).map(({ error }) => error);
  return { ...report.outcome(attempt(() => throwAll(fatal))), missingFlags };
}
