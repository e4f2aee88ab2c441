import { ApiStatusError } from '../../cluster/api-status-error.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { dependenciesOf, needsOf, provisionsOf } from '../../kubernetes/needs.ts';
import { type KubeObject, describeIdentity, isCrd } from '../../kubernetes/object.ts';
import { equal } from '../../yaml/value.ts';
import { isHook } from '../desired/manifests.ts';
import { overlay } from '../fields/field-set.ts';
import { managerEntriesOf } from '../fields/managers.ts';
import { hasSameContent, withoutOwner } from '../model/live.ts';
import type { WaitOptions } from '../model/options.ts';
import { PlanOutdated } from '../model/outdated.ts';
import type { Prerequisites } from '../observe/prerequisites.ts';
import type { DraftPlan, DryRunResult, DryRunResults, Step } from '../plan/plan.ts';
import { explainRefusal, retryingTemporary } from '../requests/refusals.ts';
import { type Applied, serverSideApply } from '../requests/server-side-apply.ts';
import { dryRunWithTransfer } from './dry-run-transfer.ts';
import { allowsReplacing, dryRunReplacement } from './replacement.ts';

/** A refusal that matches one of these may end once the plan has written an object of those kinds. */
const CURED_BY: readonly (readonly [RegExp, ...string[]])[] = [
  [/error looking up service account/, 'ServiceAccount', 'Namespace'],
  [/quota/, 'ResourceQuota', 'LimitRange'],
  [/(minimum|maximum) \S+ usage|limit to request ratio/, 'LimitRange'],
  [/PriorityClass/, 'PriorityClass'],
  [/RuntimeClass/, 'RuntimeClass'],
  [/violates PodSecurity/, 'Namespace'],
  [/roles\.rbac.* not found|not currently held/, 'Role', 'ClusterRole'],
  [/must support resize/, 'StorageClass'],
];

/** Asks the server what each step of a plan would do. It changes nothing. */
export async function dryRunPlan(
  cluster: Cluster,
  plan: DraftPlan,
  prerequisites: Pick<Prerequisites, 'pending' | 'awaitsNewerCrd'>,
  options: WaitOptions,
): Promise<DryRunResults> {
  const dryRunResults = new Map<Step, DryRunResult>();
  /** The keys of the needs that only applying will meet. */
  const pending = new Set(prerequisites.pending);
  const writtenKinds = new Set<string>();
  // Hooks are not tried, as each may need the one before. Other objects may need them too.
  for (const { key, object, lifecycle } of plan.observation.manifests) {
    if (lifecycle?.kind !== 'hook' || plan.observation.live.has(key)) continue;
    writtenKinds.add(object.kind);
    for (const provision of provisionsOf(object)) pending.add(provision);
  }
  // The change may be the very one that repairs the webhook.
  const hasOwnWebhook = plan.observation.manifests.some(({ address }) =>
    address.kind.endsWith('WebhookConfiguration'),
  );
  const mayBeCured = ({ reason }: ApiStatusError): boolean =>
    (hasOwnWebhook && reason.includes('failed calling webhook')) ||
    CURED_BY.some(
      ([text, ...kinds]) => text.test(reason) && kinds.some((it) => writtenKinds.has(it)),
    );

  const resultOf = async (step: Step): Promise<DryRunResult> => {
    const { manifest, live } = step;
    const estimate = { after: overlay(live ?? {}, manifest.object), isChange: true };
    const implicitNeeds = needsOf(manifest).slice(dependenciesOf(manifest).length);
    if (implicitNeeds.some(({ key }) => pending.has(key))) return estimate;
    if (manifest.unknown?.length) return estimate;
    if (live && step.action === 'replace') return dryRunReplacement(cluster, manifest, live);
    try {
      return await retryingTemporary(manifest, options, () =>
        tryStep(cluster, step).catch((error: unknown) => {
          if (error instanceof ApiStatusError && mayBeCured(error)) return estimate;
          throw error;
        }),
      );
    } catch (error) {
      if (!(error instanceof ApiStatusError)) throw error;
      if (error.httpStatus === 409)
        throw new PlanOutdated(`${describeIdentity(manifest.address)} keeps changing.`);
      if (await prerequisites.awaitsNewerCrd(manifest.address)) return estimate;
      const refusal = explainRefusal(error, manifest);
      if (live && refusal.code === 'field-immutable' && allowsReplacing(manifest))
        return step.action === 'hold' ? estimate : dryRunReplacement(cluster, manifest, live);
      return { ...estimate, refusal };
    }
  };

  for (const stage of plan.stages) {
    const steps = stage.filter(
      ({ action, manifest }) => action !== 'none' && action !== 'skip' && !isHook(manifest),
    );
    const tried = await Promise.all(steps.map(async (it) => [it, await resultOf(it)] as const));
    for (const [step, dryRunResult] of tried) {
      const { object } = step.manifest;
      dryRunResults.set(step, dryRunResult);
      if (!dryRunResult.isChange) continue;
      writtenKinds.add(object.kind);
      if (!step.live || isCrd(object)) for (const key of provisionsOf(object)) pending.add(key);
    }
  }
  return dryRunResults;
}

async function tryStep(cluster: Cluster, step: Step): Promise<DryRunResult> {
  const { live, action, fieldTransfer } = step;
  const apply = (): Promise<Applied> => serverSideApply(cluster, step, { dryRun: true });
  if (!live) return { ...(await apply()), isChange: true };

  const { after, conflicts } = fieldTransfer
    ? await dryRunWithTransfer(cluster, step, live, fieldTransfer)
    : await apply();
  if (action === 'hold')
    return { after, isChange: !hasSameContent(withoutOwner(live), withoutOwner(after)) };
  const isChange = !hasSameContent(live, after);
  return {
    after,
    conflicts,
    isChange,
    isNoOp: !isChange && !fieldTransfer && hasSameManagers(live, after),
  };
}

function hasSameManagers(before: KubeObject, after: KubeObject): boolean {
  const [left, right] = [before, after].map((object) =>
    managerEntriesOf(object).map((entry) => ({ ...entry, time: undefined })),
  );
  return equal(left, right);
}
