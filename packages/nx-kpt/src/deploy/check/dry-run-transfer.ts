import { ignoring } from '../../cluster/api-status-error.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import type { KubeObject } from '../../kubernetes/object.ts';
import { type Mapping, valueAt } from '../../yaml/value.ts';
import { locate, overlay, withItems, withoutFields } from '../fields/field-set.ts';
import { fieldsOf, isOurs, managerEntriesOf } from '../fields/managers.ts';
import type { FieldTransfer } from '../fields/transfer.ts';
import type { Step } from '../plan/plan.ts';
import { type Applied, serverSideApply } from '../requests/server-side-apply.ts';

/**
 * A step with a field transfer is two writes, and a dry run cannot build on another. So this works
 * out the object that both would leave, and has the server default and validate that.
 */
export async function dryRunWithTransfer(
  cluster: Cluster,
  step: Step,
  live: KubeObject,
  { taken, keepsReplicas, managedFields }: FieldTransfer,
): Promise<Applied> {
  const { address, object: declared } = step.manifest;
  // The fields that the transfer removes may be what makes the object invalid.
  const applied = await serverSideApply(cluster, step, { dryRun: true }).catch(ignoring(422));
  const leaving = applied ? taken : [...taken, ...fieldsOf(managerEntriesOf(live).filter(isOurs))];
  const removed = leaving.filter((path) => !locate(declared, path));
  const othersFields = fieldsOf(managedFields.filter((entry) => !isOurs(entry)));
  const merged = applied
    ? withoutFields(applied.after, removed)
    : withItems(overlay(withoutFields(live, removed), declared), live, othersFields);
  const replicas = keepsReplicas ? { spec: { replicas: valueAt(live, 'spec', 'replicas') } } : {};

  const after = await cluster.send(address, {
    method: 'PATCH',
    headers: { 'content-type': 'application/json-patch+json' },
    query: { dryRun: 'All' },
    body: JSON.stringify(replacing(live, overlay(merged, replicas))),
  });
  return { after, conflicts: applied?.conflicts ?? [] };
}

/** A JSON patch from one whole object to another. Unlike a PUT, it needs no right to `update`. */
function replacing(live: KubeObject, next: Mapping): Mapping[] {
  return Object.keys({ ...live, ...next })
    .filter((field) => field !== 'status')
    .map((field) =>
      next[field] === undefined
        ? { op: 'remove', path: `/${field}` }
        : { op: 'add', path: `/${field}`, value: next[field] },
    );
}
