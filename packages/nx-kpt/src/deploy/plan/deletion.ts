import { identityKey } from '../../kubernetes/object.ts';
import { uidOf } from '../model/live.ts';
import type { Consent } from '../model/options.ts';
import { ClusterPackages } from '../observe/cluster-packages.ts';
import type { Candidate, RemovalObservation } from '../observe/observation.ts';
import type { Occasion } from '../observe/unproven.ts';
import { dataLossOf } from './data-loss.ts';
import { keepMark, protectedData } from './guards/data.ts';
import type { Guard, GuardContext } from './guards/guard.ts';
import { holdsObjects } from './guards/holds-objects.ts';
import { inUse, stillNeeded } from './guards/in-use.ts';
import { contextNamespace, incompletePackage, unprovenRemoval } from './guards/not-removed.ts';
import { declaredElsewhere, otherEnvironment, unreadablePackage } from './guards/other-owners.ts';
import type { Removal, RemovalPlan } from './plan.ts';

/** The occasions on which objects leave because nothing declares them. */
const UNDECLARED: readonly Occasion[] = ['prune', 'rollback', 'undo', 'orphans'];
/** On these the object is created again, so only what it holds is at stake. */
const RECREATED: readonly Occasion[] = ['replace', 'hook'];

/**
 * Every deletion passes these. The first guard that has a decision makes it, and an object that
 * passes them all is deleted. `destroy --confirm` is itself the consent to lose a package's data.
 */
export const GUARDS: readonly (readonly [Guard, readonly Occasion[]])[] = [
  [incompletePackage, UNDECLARED],
  [declaredElsewhere, [...UNDECLARED, 'destroy']],
  [unprovenRemoval, [...UNDECLARED, 'destroy']],
  [otherEnvironment, [...UNDECLARED, 'destroy']],
  [keepMark, [...UNDECLARED, ...RECREATED, 'destroy']],
  [stillNeeded, UNDECLARED],
  [contextNamespace, UNDECLARED],
  [unreadablePackage, UNDECLARED],
  [inUse, UNDECLARED],
  [holdsObjects, [...UNDECLARED, 'destroy']],
  [protectedData, [...UNDECLARED, ...RECREATED]],
];

/** Why an object may not be deleted in order to create it again, if it may not. No flag lifts that. */
export function reasonNotToRecreate(
  candidate: Candidate,
  occasion: 'replace' | 'hook',
): string | undefined {
  const observation = {
    occasion,
    entries: [],
    candidates: [candidate],
    unproven: new Map(),
    clusterPackages: new ClusterPackages(),
  };
  return planRemovals(observation, { pruneProtected: false, forcePrune: false }).steps[0]?.reason;
}

/** Decides what becomes of the objects that some inventories are to drop. */
export function planRemovals(
  observation: RemovalObservation,
  { pruneProtected, forcePrune }: Consent,
): RemovalPlan {
  const { candidates, occasion } = observation;
  const guards = GUARDS.flatMap(([guard, occasions]) =>
    occasions.includes(occasion) ? guard : [],
  );
  const deletedUids = new Set(candidates.map(({ live }) => uidOf(live)));
  const context = { ...observation, deletedUids, pruneProtected, forcePrune };
  const removalOf = (candidate: Candidate): Removal => {
    const { identity, live } = candidate;
    const dataLoss = dataLossOf(candidate, occasion);
    for (const guard of guards) {
      const decision = guard(candidate, context);
      if (decision) return { ...decision, identity, live, dataLoss };
    }
    return { action: 'delete', identity, live, dataLoss };
  };

  // Sparing one object can be a reason to spare another, such as its Namespace.
  for (;;) {
    const steps = candidates.map(removalOf);
    const newlySpared = steps.filter(
      ({ action, live }) =>
        action !== 'delete' && action !== 'refuse' && deletedUids.delete(uidOf(live)),
    );
    if (newlySpared.length > 0) continue;
    const records = planRecords(context);
    const kept = new Set(
      records.filter(({ newOwner }) => !newOwner).map(({ identity }) => identity),
    );
    const forgotten = observation.incomplete
      ? []
      : observation.entries.filter((it) => !kept.has(it));
    return withSteps({ steps, forgotten, records }, steps);
  }
}

/** The record of a Job that has run and gone follows the Job to another package, or stays in doubt. */
function planRecords({
  records = [],
  clusterPackages,
  unproven,
  forcePrune,
}: GuardContext): RemovalPlan['records'] {
  return records.flatMap((identity) => {
    const newOwner = clusterPackages.declaring(identity).find((it) => it.inventory)?.inventory;
    return newOwner || (unproven.has(identityKey(identity)) && !forcePrune)
      ? { identity, newOwner }
      : [];
  });
}

/** A plan with other steps. What they keep stays in the inventory. */
function withSteps({ forgotten, records }: RemovalPlan, steps: readonly Removal[]): RemovalPlan {
  const kept = new Set(
    steps.filter(({ action }) => action === 'keep').map(({ identity }) => identityKey(identity)),
  );
  return { steps, records, forgotten: forgotten.filter((entry) => !kept.has(identityKey(entry))) };
}

/** A plan made after the rollout may spare more than the one that was checked, and never less. */
export function limitedTo(checked: RemovalPlan, fresh: RemovalPlan): RemovalPlan {
  const allowed = new Map(checked.steps.map((step) => [uidOf(step.live), step]));
  const steps = fresh.steps.map((step): Removal => {
    const before = allowed.get(uidOf(step.live));
    const isAllowed =
      before?.action === 'delete' && (before.dataLoss.length > 0 || step.dataLoss.length === 0);
    if (step.action === 'delete' ? isAllowed : step.action !== 'refuse') return step;
    return { ...step, action: 'keep', reason: before?.reason ?? 'it changed during this run' };
  });
  return withSteps(fresh, steps);
}
