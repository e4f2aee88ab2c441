import { hookEventsOf } from '../../helm/hook-events.ts';
import { type KubeObject, annotationOf, isCrd, isNamespace } from '../../kubernetes/object.ts';
import { reachableFrom } from '../../support/graph.ts';
import { isHook } from '../desired/manifests.ts';
import type { HookEvent } from '../inventory/inventory.ts';
import { hasSameContent, ownerOf } from '../model/live.ts';
import type { Observation } from '../observe/observation.ts';
import { withoutDeploymentMarks } from './helm-release.ts';
import { type DraftPlan, type DryRunResults, type Plan, type Step, isRollback } from './plan.ts';

/** Helm's order for hooks of one weight and name, such as a Job and its account. */
const KIND_ORDER = [
  ...'Namespace ServiceAccount Secret ConfigMap PersistentVolumeClaim CustomResourceDefinition'.split(
    ' ',
  ),
  ...'ClusterRole ClusterRoleBinding Role RoleBinding Service Pod Job'.split(' '),
];

/** The step of a hook that is not run. What an earlier owner left of it is marked as ours. */
export function idleHookStep(
  observation: Observation,
  base: Pick<Step, 'manifest' | 'prerequisites' | 'ownership'>,
): Step {
  const { manifest, ownership } = base;
  const live = observation.live.get(manifest.key);
  const isTaken =
    live && ownerOf(live) !== ownerOf(manifest.object) && ownership.sharedWith.length === 0;
  return { ...base, action: isTaken ? 'hold' : 'skip', live };
}

/** Puts the hooks that are due around the other steps. Only a dry run tells whether any are. */
export function scheduleHooks(plan: DraftPlan, dryRunResults: DryRunResults): Plan {
  const hooks = plan.stages.flat().filter(({ manifest }) => isHook(manifest));
  const hookEvent =
    hooks.length > 0 && !isRollback(plan.observation)
      ? eventOf(plan, dryRunResults, hooks)
      : undefined;
  if (!hookEvent) return { ...plan, dryRunResults };

  const due = (hook: `${'pre' | 'post'}-${HookEvent}`): Step[] =>
    hooks
      .filter(({ manifest }) => hookEventsOf(manifest.object).includes(hook))
      .sort((left, right) => compareHooks(left.manifest.object, right.manifest.object))
      .map((step) => ({ ...step, action: 'run', hook }));
  const [pre, post] = [due(`pre-${hookEvent}`), due(`post-${hookEvent}`)];
  const running = new Set([...pre, ...post].map(({ manifest }) => manifest.key));
  const others = plan.stages.map((stage) => stage.filter((it) => !running.has(it.manifest.key)));
  const early = neededBy(pre, others.flat());
  const stages = [
    ...others.map((stage) => stage.filter((step) => early.has(step))),
    pre,
    ...others.map((stage) => stage.filter((step) => !early.has(step))),
    post,
  ];
  return { ...plan, dryRunResults, hookEvent, stages: stages.filter(({ length }) => length > 0) };
}

function eventOf(
  plan: DraftPlan,
  dryRunResults: DryRunResults,
  hooks: readonly Step[],
): HookEvent | undefined {
  const { inventories, completions } = plan.observation;
  if (inventories.current?.pendingHooks) return inventories.current.pendingHooks;

  const others = plan.stages.flat().filter((step) => !hooks.includes(step));
  const isListed = ({ manifest }: Step): boolean => inventories.entries.has(manifest.key);
  const isInstalled =
    hooks.some(isListed) || others.some((step) => step.live && !comesBeforeHooks(step));
  if (!isInstalled) return 'install';

  // A release that is taken over has run its hooks already.
  const isNewOrChanged = (step: Step): boolean => {
    const recorded = completions.get(step.manifest.key);
    if (recorded) return recorded !== step.manifest.lifecycle?.digest;
    return (
      !isListed(step) && !step.live && others.some((it) => isListed(it) && !comesBeforeHooks(it))
    );
  };
  const isUpgradeHook = ({ manifest }: Step): boolean =>
    hookEventsOf(manifest.object).some((event) => event.endsWith('-upgrade'));
  const isUpgrade =
    hooks.filter(isUpgradeHook).some(isNewOrChanged) ||
    others.some((step) => changesContent(step, dryRunResults)) ||
    plan.removals.steps.some(({ action }) => action === 'delete');
  return isUpgrade ? 'upgrade' : undefined;
}

/** A change of owner alone is no upgrade. */
function changesContent(step: Step, dryRunResults: DryRunResults): boolean {
  const { action, live } = step;
  if (action === 'create' || action === 'replace') return true;
  const dryRunResult = dryRunResults.get(step);
  if (action !== 'update' || !live || !dryRunResult?.isChange) return false;
  return !hasSameContent(withoutDeploymentMarks(live), withoutDeploymentMarks(dryRunResult.after));
}

/** Helm makes the namespace and installs a chart's CRDs before it runs any hook. */
function comesBeforeHooks({ manifest: { object } }: Step): boolean {
  return isNamespace(object) || isCrd(object);
}

/** Those of `steps` that go before the hooks. */
function neededBy(hooks: readonly Step[], steps: readonly Step[]): Set<Step> {
  if (hooks.length === 0) return new Set();
  const byKey = new Map(steps.map((step) => [step.manifest.key, step]));
  const needs = ({ prerequisites }: Step): Step[] =>
    prerequisites.flatMap(({ key }) => byKey.get(key) ?? []);
  const roots = [...hooks, ...steps.filter(comesBeforeHooks)];
  return new Set(roots.flatMap((root) => [...reachableFrom(root, needs)]));
}

function compareHooks(left: KubeObject, right: KubeObject): number {
  const weightOf = (hook: KubeObject): number =>
    Math.trunc(Number(annotationOf(hook, 'helm.sh/hook-weight'))) || 0;
  const rankOf = ({ kind }: KubeObject): number =>
    KIND_ORDER.includes(kind) ? KIND_ORDER.indexOf(kind) : KIND_ORDER.indexOf('Service');
  const [a, b] = [left.metadata.name, right.metadata.name];
  return (
    weightOf(left) - weightOf(right) ||
    Number(a > b) - Number(a < b) ||
    rankOf(left) - rankOf(right)
  );
}
