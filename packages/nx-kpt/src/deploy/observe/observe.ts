import type { LiveObjects } from '../../cluster/cluster.ts';
import { pathOf } from '../inventory/inventory.ts';
import { recordedRuns } from '../inventory/runs.ts';
import { inventoriesOf } from '../inventory/set.ts';
import { isTerminating, uidOf } from '../live.ts';
import { type Manifest, manifestsOf } from '../manifests.ts';
import type { ApplyOptions } from '../options.ts';
import { Neighbours } from '../plan/neighbours.ts';
import type { Observation, RemovalObservation } from '../plan/observation.ts';
import { waitUntilGone } from '../readiness/wait.ts';
import type { PackageTarget } from '../target.ts';
import type { DeploymentTargets } from '../targets.ts';
import { autoscaledWorkloads } from './autoscalers.ts';
import { observeClaims } from './claims.ts';
import { observeLateValues } from './late-values.ts';
import { neighboursOf } from './neighbours.ts';
import { observeRemoval } from './removal.ts';

/** A list that another package of the batch asked for this recently will do for this one too. */
const SHARED_LIST_MILLISECONDS = 5000;
const ROLLING_KINDS = new Set(['DaemonSet', 'Deployment', 'StatefulSet']);

type Declared = Pick<Observation, 'inventories' | 'manifests' | 'live'>;

/** Reads all that planning a package's apply needs. Nothing in it is older than `since`. */
export async function observe(
  targets: DeploymentTargets,
  target: PackageTarget,
  options: ApplyOptions,
  since: number,
): Promise<Observation> {
  const inventory = target.inventory();
  const known = await target.inventories.load(inventory.namespace, since);
  const inventories = await inventoriesOf(targets, target, options.adopt);
  const manifests = await manifestsOf(target, await target.decryptedResources());
  // The lock vouches only for what was read after the inventory.
  const readTime = known.readTimeOf(pathOf(inventory));
  const liveSince = Math.max(since, readTime, performance.now() - SHARED_LIST_MILLISECONDS);
  const live = await readLive(target, manifests, options, liveSince);

  const resolved = await observeLateValues(targets.repository, target, manifests, live);
  const declared = { ...resolved, inventories, live };
  return {
    ...declared,
    root: target.root,
    inventory,
    claims: await observeClaims(targets, target, declared),
    autoscaled: await autoscaledWorkloads(targets, target, declared),
    runs: recordedRuns(
      known,
      manifests.map(({ key }) => key),
      inventories.current,
    ),
    removal: await observePrune(targets, target, declared, {
      isEnabled: options.prune,
      awaitsRollouts: options.wait,
    }),
  };
}

/** Reads what decides about the objects that the inventory lists and the package does not declare. */
export async function observePrune(
  targets: DeploymentTargets,
  target: PackageTarget,
  { inventories, manifests, live }: Declared,
  { isEnabled, awaitsRollouts }: { isEnabled: boolean; awaitsRollouts: boolean },
): Promise<RemovalObservation> {
  const declared = new Set(manifests.map(({ key }) => key));
  const entries = [...inventories.entries]
    .filter(([key]) => isEnabled && !declared.has(key))
    .map(([, identity]) => identity);
  if (entries.length === 0) return { entries, candidates: [], neighbours: new Neighbours() };

  const incompletePackages = await targets.repository.checkout.incompletePackages();
  const rollouts = manifests.flatMap(({ key, object }) => {
    const workload = live.get(key);
    const isAwaited = awaitsRollouts && workload && ROLLING_KINDS.has(object.kind);
    return isAwaited ? [[uidOf(workload), object] as const] : [];
  });
  const observation = await observeRemoval(target, {
    inventories,
    entries,
    declared: [...live.values()],
    neighbours: () => neighboursOf(targets, target),
  });
  return {
    ...observation,
    declarations: await target.declarations(),
    incomplete: incompletePackages.find(({ root }) => root === target.root),
    rollouts: new Map(rollouts),
  };
}

/** An object that is being deleted would take our changes with it, so this waits until it is gone. */
async function readLive(
  { cluster }: PackageTarget,
  manifests: readonly Manifest[],
  options: ApplyOptions,
  since: number,
): Promise<LiveObjects> {
  const addresses = manifests.map(({ address }) => address);
  const live = await cluster.read(addresses, since);
  const terminating = manifests.flatMap(({ key, address }) => {
    const object = live.get(key);
    return object && isTerminating(object) ? address : [];
  });
  if (terminating.length === 0 || options.dryRun) return live;
  await waitUntilGone(cluster, terminating, options);
  return cluster.read(addresses);
}
