import { type ApiStatusError, hasHttpStatus } from '../../cluster/api-status-error.ts';
import { applyRequest, onlyIfNew } from '../../cluster/apply-request.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import type { KubeObject } from '../../kubernetes/object.ts';
import { stringAt } from '../../yaml/value.ts';
import { bodyOf } from '../desired/manifests.ts';
import { type Conflict, mayOverride } from '../fields/managers.ts';
import type { Step } from '../plan/plan.ts';

export interface Applied {
  readonly after: KubeObject;
  /** The fields that were taken from managers that have a right to them. */
  readonly conflicts: readonly Conflict[];
}

interface SendOptions {
  readonly dryRun: boolean;
  /** Called with those conflicts before they are forced. It throws to refuse. */
  readonly onConflicts?: (conflicts: readonly Conflict[]) => void;
}

/** Applies one object on the server's side. A conflict with an edit by hand is simply forced. */
export async function serverSideApply(
  cluster: Cluster,
  { manifest: { address, object }, live, ownership }: Step,
  { dryRun, onConflicts }: SendOptions,
): Promise<Applied> {
  const body = bodyOf(live ? object : onlyIfNew(object));
  const send = (force: boolean): Promise<KubeObject> =>
    cluster.send(address, applyRequest(body, { force, dryRun }));

  try {
    return { after: await send(false), conflicts: [] };
  } catch (error) {
    const all = hasHttpStatus(error, 409) ? conflictsIn(error) : [];
    if (!live || all.length === 0) throw error;
    const isAdoption = ownership.adoptedFrom !== undefined;
    const conflicts = all.filter(({ manager }) => !mayOverride(manager, live, isAdoption));
    if (conflicts.length > 0) onConflicts?.(conflicts);
    return { after: await send(true), conflicts };
  }
}

function conflictsIn({ causes }: ApiStatusError): Conflict[] {
  return causes
    .filter(({ reason }) => reason === 'FieldManagerConflict')
    .map((cause) => ({
      field: stringAt(cause, 'field') ?? '',
      manager: /"(.*?)"/.exec(stringAt(cause, 'message') ?? '')?.[1] ?? '',
    }));
}
