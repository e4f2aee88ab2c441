import { type Manifest, isHook, isRunOnce } from '../desired/manifests.ts';
import { stage } from '../desired/stages.ts';
import { planFieldTransfer } from '../fields/transfer.ts';
import { withOwner } from '../model/live.ts';
import type { ApplyOptions } from '../model/options.ts';
import type { Observation } from '../observe/observation.ts';
import { appliedDigest, fieldDigest, sharedDigest } from './digests.ts';
import { idleHookStep } from './hooks.ts';
import { ownershipOf } from './ownership.ts';
import { type DraftPlan, type Step, isRollback } from './plan.ts';
import { PRUNE_GUARDS, planRemovals } from './removals.ts';
import { existsAsDeclared, hasRunAndGone, mustRunAgain } from './run-once.ts';

/** Decides what applying a package does. It reads nothing and writes nothing. */
export function draftPlan(
  observation: Observation,
  { adopt }: Pick<ApplyOptions, 'adopt'>,
): DraftPlan {
  const { stages, prerequisites, cycle } = stage(
    observation.manifests,
    ({ configKeys = [] }) => configKeys,
  );
  if (cycle) throw cycle;
  const applied = new Set(observation.inventories.inventories.flatMap((it) => it.appliedDigests));
  const declaredFields = new Set(
    observation.inventories.inventories.flatMap((it) => it.fieldDigests ?? []),
  );

  const stepFor = (declared: Manifest): Step => {
    const live = observation.live.get(declared.key);
    const ownership = ownershipOf(observation, declared);
    const base = {
      manifest: declared,
      prerequisites: prerequisites.get(declared) ?? [],
      ownership,
    };
    if (isHook(declared)) return idleHookStep(observation, base);
    if (isRollback(observation) && isRunOnce(declared)) return { ...base, action: 'skip', live };
    if (hasRunAndGone(observation, declared)) return { ...base, action: 'skip' };
    if (!live) return { ...base, action: 'create' };

    const sharedOwner = ownership.sharedWith.find(({ isOwner }) => isOwner);
    const manifest = sharedOwner
      ? { ...declared, object: withOwner(declared.object, sharedOwner.id) }
      : declared;
    const digest = appliedDigest(manifest, live);
    const runsAgain = mustRunAgain(observation, declared);
    const isApplied = applied.has(digest) || existsAsDeclared(manifest, live);
    if (isApplied && !runsAgain) return { ...base, action: 'none', manifest, live, digest };

    // A shared object changes once every environment that lists it has asked for the same content.
    const isAgreed = ownership.sharedWith.every(({ inventory }) =>
      inventory?.sharedDigests.includes(sharedDigest(manifest, live)),
    );
    if (!isAgreed && !adopt) return { ...base, action: 'hold', manifest, live };
    if (runsAgain) return { ...base, action: 'replace', manifest, live };

    const fieldTransfer = planFieldTransfer(manifest.object, live, {
      isAdoption: ownership.adoptedFrom !== undefined,
      isAutoscaled: observation.autoscaled.has(manifest.key),
      wasDeclared: (path) => declaredFields.has(fieldDigest(manifest.key, path)),
    });
    return { ...base, action: 'update', manifest, live, fieldTransfer };
  };

  return {
    observation,
    stages: stages.map((manifests) => manifests.map(stepFor)),
    removals: planRemovals(observation.removal, PRUNE_GUARDS),
  };
}
