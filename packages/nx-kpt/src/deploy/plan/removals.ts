import { identityKey } from '../../kubernetes/object.ts';
import { uidOf } from '../model/live.ts';
import type { Candidate, RemovalObservation } from '../observe/observation.ts';
import { dataLossOf } from './data-loss.ts';
import type { Removal, RemovalPlan } from './plan.ts';
import { keepAnnotation } from './prune-guards/data.ts';
import type { PruneGuard } from './prune-guards/guard.ts';
import { holdsObjects } from './prune-guards/holds-objects.ts';
import { inUse, stillNeeded } from './prune-guards/in-use.ts';
import { contextNamespace, incompletePackage } from './prune-guards/not-removed.ts';
import {
  declaredElsewhere,
  otherEnvironment,
  unreadablePackage,
} from './prune-guards/other-owners.ts';

/** The first guard that has a decision makes it. An object that passes them all is deleted. */
export const PRUNE_GUARDS: readonly PruneGuard[] = [
  incompletePackage,
  declaredElsewhere,
  otherEnvironment,
  keepAnnotation,
  stillNeeded,
  contextNamespace,
  unreadablePackage,
  inUse,
  holdsObjects,
];

/** The user asked for these deletions by name, so only what belongs to others stops them. */
export const DESTROY_GUARDS: readonly PruneGuard[] = [
  declaredElsewhere,
  otherEnvironment,
  keepAnnotation,
  holdsObjects,
];

/** Decides what becomes of the objects that some inventories are to drop. */
export function planRemovals(
  observation: RemovalObservation,
  guards: readonly PruneGuard[],
): RemovalPlan {
  const { candidates } = observation;
  const deletedUids = new Set(candidates.map(({ live }) => uidOf(live)));
  const context = { ...observation, deletedUids };
  const removalOf = (candidate: Candidate): Removal => {
    const { identity, live } = candidate;
    for (const guard of guards) {
      const decision = guard(candidate, context);
      if (decision) return { ...decision, identity, live, dataLoss: [] };
    }
    return { action: 'delete', identity, live, dataLoss: dataLossOf(candidate) };
  };

  // Sparing one object can be a reason to spare another, such as its Namespace.
  for (;;) {
    const steps = candidates.map(removalOf);
    const newlySpared = steps.filter(
      ({ action, live }) => action !== 'delete' && deletedUids.delete(uidOf(live)),
    );
    if (newlySpared.length > 0) continue;
    return withSteps(
      { steps, forgotten: observation.incomplete ? [] : observation.entries },
      steps,
    );
  }
}

/** A plan with other steps. What they keep stays in the inventory. */
export function withSteps({ forgotten }: RemovalPlan, steps: readonly Removal[]): RemovalPlan {
  const kept = new Set(
    steps.filter(({ action }) => action === 'keep').map(({ identity }) => identityKey(identity)),
  );
  return { steps, forgotten: forgotten.filter((entry) => !kept.has(identityKey(entry))) };
}

/** A plan made after the rollout may spare more than the one that was checked, and never less. */
export function limitedTo(checked: RemovalPlan, fresh: RemovalPlan): RemovalPlan {
  const allowed = new Map(checked.steps.map((step) => [uidOf(step.live), step]));
  const steps = fresh.steps.map((step): Removal => {
    const before = allowed.get(uidOf(step.live));
    const isAllowed =
      before?.action === 'delete' && (before.dataLoss.length > 0 || step.dataLoss.length === 0);
    if (step.action !== 'delete' || isAllowed) return step;
    return { ...step, action: 'keep', reason: before?.reason ?? 'it changed during this run' };
  });
  return withSteps(fresh, steps);
}
