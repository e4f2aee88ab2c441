import { ApiStatusError, ignoring } from '../../cluster/api-status-error.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import {
  type Identity,
  type KubeObject,
  OWNING_INVENTORY,
  describeIdentity,
  identityKey,
} from '../../kubernetes/object.ts';
import { groupBy } from '../../support/collections.ts';
import { DiagnosticError, attempt, attemptAsync, throwAll } from '../../support/diagnostic.ts';
import { poll } from '../../support/poll.ts';
import { stage } from '../desired/stages.ts';
import { inheritedFields } from '../fields/transfer.ts';
import { type Inventory, entryDigest, provenanceOfEntry } from '../inventory/inventory.ts';
import type { Provenance } from '../inventory/provenance.ts';
import { type StepRecord, mergeRecords } from '../inventory/steps.ts';
import type { ClusterClient, Editor } from '../inventory/store.ts';
import { isCustomGroup, ownerOf, uidOf } from '../model/live.ts';
import type { ChangeOptions, Reporting } from '../model/options.ts';
import type { Removal, RemovalPlan } from '../plan/plan.ts';
import { waitUntilGone } from '../readiness/wait.ts';
import { changeOfRemoval } from '../report/plan.ts';

/** These go only after the pods that use them, and nothing that comes later depends on that. */
const NOT_AWAITED = new Set(['Namespace', 'PersistentVolume', 'PersistentVolumeClaim']);
const RETRY_SECONDS = 30;

/** Hands over and abandons objects, and then deletes the others stage by stage. */
export async function executeRemovals(
  { cluster, inventories }: ClusterClient,
  owners: readonly Inventory[],
  { steps, records }: RemovalPlan,
  deletion: 'pruned' | 'deleted',
  options: Reporting<ChangeOptions>,
): Promise<void> {
  const { signal } = options;
  const takeAll = async (group: readonly Removal[]): Promise<void> => {
    const outcomes = await Promise.all(
      group.map((removal) => attemptAsync(() => take(cluster.with({ signal }), removal))),
    );
    for (const [index, removal] of group.entries())
      if (outcomes[index] === true) options.report.add(changeOfRemoval(removal, deletion));
    signal?.throwIfAborted();
    throwAll(outcomes.filter((outcome) => outcome instanceof DiagnosticError));
  };

  for (const { identity, newOwner } of records)
    if (newOwner) await inventories.edit(newOwner, handOver(owners, [identity]), { signal });
  const spared = steps.filter(({ action }) => action !== 'delete');
  for (const [newOwner, group] of groupBy(spared, (removal) => removal.newOwner)) {
    // The new owner lists them before they name it, so that they are never in no inventory.
    const identities = group.map(({ identity }) => identity);
    if (newOwner) await inventories.edit(newOwner, handOver(owners, identities), { signal });
    await takeAll(group);
  }
  for (const group of inDeletionOrder(steps.filter(({ action }) => action === 'delete'))) {
    await takeAll(group);
    const awaited = group.map((it) => it.identity).filter(({ kind }) => !NOT_AWAITED.has(kind));
    if (options.wait) await waitUntilGone(cluster, awaited, options);
  }
}

/** Lists some entries in their new inventory, with the records and the provenance that it lacks. */
function handOver(owners: readonly Inventory[], add: readonly Identity[]): Editor {
  return (current) => {
    const listed = new Set(current?.entries.map(identityKey));
    const steps = new Map<string, StepRecord>();
    const keptFrom = new Map<string, Provenance>();
    for (const owner of owners) {
      const keys = new Set(owner.entries.map(identityKey));
      for (const entry of add.filter((it) => keys.has(identityKey(it)))) {
        const key = identityKey(entry);
        const record = owner.steps?.get(key);
        const known = current?.steps?.get(key);
        if (record)
          steps.set(
            key,
            known && listed.has(key) ? mergeRecords(known, record) : mergeRecords(record, known),
          );
        if (!listed.has(key)) keptFrom.set(entryDigest(entry), provenanceOfEntry(owner, entry));
      }
    }
    return { add, steps, keptFrom };
  };
}

/** The reverse of applying, except that custom resources go while their operator still runs. */
function inDeletionOrder(removals: readonly Removal[]): Removal[][] {
  const staging = attempt(() =>
    stage(removals.map((it) => ({ ...it, object: it.live, file: '' }))),
  );
  const stages = staging instanceof DiagnosticError ? [removals] : staging.stages.toReversed();
  const isCustom = ({ identity }: Removal): boolean => isCustomGroup(identity.group);
  return stages.flatMap((group) => [group.filter(isCustom), group.filter((it) => !isCustom(it))]);
}

/** Gives false for an object that has a new owner by now, which is left alone. */
async function take(cluster: Cluster, removal: Removal): Promise<boolean> {
  const { identity, action } = removal;
  if (action === 'keep' || action === 'refuse') return true;
  const doing = `cannot ${action} ${describeIdentity(identity)}`;
  let live: KubeObject | undefined = removal.live;
  const isTaken = await poll({ timeout: RETRY_SECONDS }, async () => {
    if (!live) return true;
    if (uidOf(live) !== uidOf(removal.live) || ownerOf(live) !== ownerOf(removal.live))
      return false;
    if (await write(cluster, removal, live).catch(ignoring(404, 409))) return true;
    live = await cluster.get(identity);
    return undefined;
  }).catch((error: unknown) => {
    throw error instanceof ApiStatusError ? error.explain(doing) : error;
  });
  if (isTaken !== undefined) return isTaken;
  throw new DiagnosticError('object-keeps-changing', `${doing}: it keeps changing.`, {
    remedy: 'Run this again.',
  });
}

/** The write holds only for the object as it was seen. */
function write(cluster: Cluster, removal: Removal, live: KubeObject): Promise<KubeObject> {
  const { identity, action, newOwner } = removal;
  if (action !== 'delete') {
    const annotations = { [OWNING_INVENTORY]: newOwner?.id ?? null };
    return cluster.patchMetadata(identity, live, {
      annotations,
      managedFields: inheritedFields(live),
    });
  }
  const { uid, resourceVersion } = live.metadata;
  const body = { propagationPolicy: 'Background', preconditions: { uid, resourceVersion } };
  return cluster.send(identity, { method: 'DELETE', body: JSON.stringify(body) });
}
