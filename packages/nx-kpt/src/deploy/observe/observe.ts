import type { LiveObjects } from '../../cluster/cluster.ts';
import { type Manifest, manifestsOf } from '../desired/manifests.ts';
import { recordedCompletions } from '../inventory/completions.ts';
import { pathOf } from '../inventory/inventory.ts';
import { isTerminating, uidOf } from '../model/live.ts';
import type { ApplyOptions } from '../model/options.ts';
import { waitUntilGone } from '../readiness/wait.ts';
import type { DeployUnit, Desired } from '../unit.ts';
import { autoscaledWorkloads } from './autoscalers.ts';
import { ClusterPackages } from './cluster-packages.ts';
import { findClusterPackages } from './find-cluster-packages.ts';
import { inventoriesOf } from './inventories.ts';
import { observeLateValues } from './late-values.ts';
import type { Observation, RemovalObservation } from './observation.ts';
import { observeOtherOwners } from './other-owners.ts';
import type { OtherPackages } from './other-packages.ts';
import { findCandidates } from './removal.ts';

/** A list that another package of the batch asked for this recently will do for this one too. */
const SHARED_LIST_MILLISECONDS = 5000;
const ROLLING_KINDS = new Set(['DaemonSet', 'Deployment', 'StatefulSet']);

const NOTHING_TO_REMOVE = { entries: [], candidates: [], clusterPackages: new ClusterPackages() };

type Declared = Pick<Observation, 'inventories' | 'manifests' | 'live'>;

/** Reads all that planning a package's apply needs. Nothing in it is older than `since`. */
export async function observe(
  unit: DeployUnit,
  desired: Desired,
  others: OtherPackages,
  options: ApplyOptions,
  since: number,
): Promise<Observation> {
  const inventory = unit.inventory;
  const known = await unit.inventories.load(inventory.namespace, since);
  const inventories = await inventoriesOf(others, unit, options.adopt);
  const manifests = await manifestsOf(unit, desired.decrypted);
  // Read objects after the inventory, since taking the lock checks only that the inventory is unchanged.
  const readTime = known.readTimeOf(pathOf(inventory));
  const liveSince = Math.max(since, readTime, performance.now() - SHARED_LIST_MILLISECONDS);
  const live = await readLive(unit, manifests, options, liveSince);

  const resolved = await observeLateValues(others, unit, desired, manifests, live);
  const declared = { ...resolved, inventories, live };
  return {
    ...declared,
    unit,
    desired,
    otherOwners: await observeOtherOwners(others, unit, declared),
    autoscaled: await autoscaledWorkloads(others, unit, declared),
    completions: recordedCompletions(
      known,
      manifests.map(({ key }) => key),
      inventories.current,
    ),
    removal: options.prune
      ? await observePrune(others, unit, declared, options)
      : NOTHING_TO_REMOVE,
  };
}

/** Reads what decides about the objects that the inventory lists and the package does not declare. */
async function observePrune(
  others: OtherPackages,
  unit: DeployUnit,
  { inventories, manifests, live }: Declared,
  { wait }: ApplyOptions,
): Promise<RemovalObservation> {
  const declared = new Set(manifests.map(({ key }) => key));
  const entries = [...inventories.entries]
    .filter(([key]) => !declared.has(key))
    .map(([, identity]) => identity);
  if (entries.length === 0) return NOTHING_TO_REMOVE;

  const rollouts = manifests.flatMap(({ key, object }) => {
    const workload = live.get(key);
    const isAwaited = wait && workload && ROLLING_KINDS.has(object.kind);
    return isAwaited ? [[uidOf(workload), object] as const] : [];
  });
  const candidates = await findCandidates(unit, {
    inventories,
    entries,
    declared: [...live.values()],
  });
  return {
    entries,
    candidates,
    clusterPackages:
      candidates.length > 0 ? await findClusterPackages(others, unit) : new ClusterPackages(),
    declarations: await others.declarationsOf(unit),
    incomplete: (await others.incompletePackages()).find(({ root }) => root === unit.root),
    rollouts: new Map(rollouts),
  };
}

/** An object that is being deleted would take our changes with it, so this waits until it is gone. */
async function readLive(
  { cluster }: DeployUnit,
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
