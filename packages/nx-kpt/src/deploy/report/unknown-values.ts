import { substitutionsOf } from '../../kubernetes/mutation.ts';
import { identityKey } from '../../kubernetes/object.ts';
import { clone } from '../../yaml/trivia.ts';
import { type Value, entriesOf, equal, isCollection, put, valueAt } from '../../yaml/value.ts';
import { resolveLateValues } from '../desired/late-values.ts';
import { hasSameContent } from '../model/live.ts';
import { withoutDeploymentMarks } from '../plan/helm-release.ts';
import type { DryRunResults, Plan } from '../plan/plan.ts';

/** The results to show: a value is not known yet if the plan changes the object that it comes from. */
export function withUnknownValues(plan: Plan): DryRunResults {
  const { dryRunResults } = plan;
  const sources = plan.observation.valueSources;
  if (!sources) return dryRunResults;
  const shown = new Map(dryRunResults);
  const live = new Map(sources.live);
  for (const step of plan.stages.flat()) {
    const { manifest } = step;
    const changing = substitutionsOf(manifest).some(
      ({ source }) => sources.live.has(identityKey(source)) && !live.has(identityKey(source)),
    );
    if (step.live && changing && !step.hook) {
      const after = clone(dryRunResults.get(step)?.after ?? step.live);
      copyDifferences(
        manifest.object,
        resolveLateValues(manifest, { ...sources, live }).object,
        after,
      );
      shown.set(step, { ...dryRunResults.get(step), after, isChange: true });
    }
    const after = shown.get(step)?.after;
    if (
      step.live &&
      after &&
      !hasSameContent(withoutDeploymentMarks(step.live), withoutDeploymentMarks(after))
    )
      live.delete(manifest.key);
  }
  return shown;
}

/** Puts into `result` the fields in which `to` differs from `from`. */
function copyDifferences(from: Value | undefined, to: Value, result: Value | undefined): void {
  if (!isCollection(to) || !isCollection(result)) return;
  for (const [key, value] of entriesOf(to)) {
    if (equal(valueAt(from, key), value)) continue;
    if (isCollection(value)) copyDifferences(valueAt(from, key), value, valueAt(result, key));
    else put(result, key, value);
  }
}
