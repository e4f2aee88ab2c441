import { ApiStatusError, ignoring } from '../../cluster/api-status-error.ts';
import { type Address, type Cluster, FIELD_MANAGER } from '../../cluster/cluster.ts';
import { type KubeObject, annotationOf, describeIdentity } from '../../kubernetes/object.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { type Value, entriesOf, isMapping, put, valueAt } from '../../yaml/value.ts';
import { hasKeepAnnotation, uidOf } from '../live.ts';
import { type Manifest, bodyOf } from '../manifests.ts';
import { dependentsOf, possibleDependentsIn } from '../observe/cascade.ts';
import type { ApplyOptions, WaitOptions } from '../options.ts';
import { dataLossOf } from '../plan/data-loss.ts';
import { locate, overlay, withoutFields } from '../plan/fields/field-set.ts';
import { fieldsOf, isOurs, managerEntriesOf } from '../plan/fields/managers.ts';
import { dropsReplicas, planFieldTransfer } from '../plan/fields/transfer.ts';
import type { DryRunResult, Step } from '../plan/plan.ts';
import { waitUntilGone } from '../readiness/wait.ts';
import { isRunOnce } from '../runs.ts';
import { REPLACE, explainRefusal } from './refusals.ts';
import type { Applied } from './server-side-apply.ts';
import { writeStep } from './step.ts';

/** Refusals that come from the old object's being there. */
const HELD_BY_OLD_OBJECT = /already (exists|allocated)|exceeded quota/;

/** Whether an object is replaced when the server refuses its change as immutable. */
export function allowsReplacing({ object }: Manifest): boolean {
  return annotationOf(object, REPLACE) === 'true' || isRunOnce(object);
}

/** Checks that deleting an object loses no data, and that the server would create the new one. */
export async function dryRunReplacement(
  cluster: Cluster,
  manifest: Manifest,
  live: KubeObject,
): Promise<DryRunResult> {
  const dryRunResult = { after: estimateReplacement(manifest.object, live), isChange: true };
  const refusal = (await guard(cluster, manifest, live)) ?? (await tryCreating(cluster, manifest));
  return refusal ? { ...dryRunResult, refusal } : { ...dryRunResult, isReplacement: true };
}

export async function replaceObject(
  cluster: Cluster,
  step: Step,
  live: KubeObject,
  options: ApplyOptions,
): Promise<Applied> {
  const { manifest, fieldTransfer } = step;
  const write = (changes: Partial<Step>): Promise<Applied> =>
    writeStep(cluster, { ...step, live: undefined, fieldTransfer: undefined, ...changes }, options);
  await deleteAndWait(cluster, manifest.address, live, options);

  const isScaledByOthers =
    isStatefulSet(live) &&
    valueAt(manifest.object, 'spec', 'replicas') === undefined &&
    (fieldTransfer?.keepsReplicas === true || !dropsReplicas(manifest.object, live));
  if (!isScaledByOthers) return write({});
  // At the default of one replica it would delete its other Pods. So it starts at its present
  // size, and then gives up that field.
  const spec = { replicas: valueAt(live, 'spec', 'replicas') };
  const { after } = await write({
    manifest: { ...manifest, object: overlay({ spec }, manifest.object) },
  });
  const terms = { isAdoption: false, isAutoscaled: true };
  return write({ live: after, fieldTransfer: planFieldTransfer(manifest.object, after, terms) });
}

/** Deletes this very object, and no later one of its name. */
export async function deleteAndWait(
  cluster: Cluster,
  address: Address,
  live: KubeObject,
  options: WaitOptions,
): Promise<void> {
  const body = { propagationPolicy: propagationOf(live), preconditions: { uid: uidOf(live) } };
  await cluster
    .send(address, { method: 'DELETE', body: JSON.stringify(body) })
    .catch(ignoring(404, 409))
    .catch((error: unknown) => {
      const doing = `cannot delete ${describeIdentity(address)}`;
      throw error instanceof ApiStatusError ? error.explain(doing) : error;
    });
  await waitUntilGone(cluster, [address], options);
}

/** A StatefulSet leaves its Pods and claims to the next one. Two runs of a Job must not overlap. */
function propagationOf(live: KubeObject): string {
  if (isStatefulSet(live)) return 'Orphan';
  return live.kind === 'Job' && valueAt(live, 'status', 'active') ? 'Foreground' : 'Background';
}

async function guard(
  cluster: Cluster,
  manifest: Manifest,
  live: KubeObject,
): Promise<DiagnosticError | undefined> {
  const { address } = manifest;
  const dependents = dependentsOf(live, await possibleDependentsIn(cluster, address.namespace));
  const cascade = dependents.map((object) => ({ object, isListed: false }));
  const lost = isStatefulSet(live) ? [] : dataLossOf({ identity: address, live, cascade });
  if (lost.length === 0 && !hasKeepAnnotation(live)) return undefined;
  const reason =
    lost.length > 0
      ? `that would delete the data of ${lost.join(', ')}`
      : 'it is marked to be kept';
  return new DiagnosticError(
    'replace-protected',
    `${describeIdentity(address)} has a change that needs it to be replaced, but ${reason}.`,
    { at: manifest, remedy: 'Undo the change, or delete the object yourself and run this again.' },
  );
}

/** The server admits and validates a new object before it finds that the name is taken. */
async function tryCreating(
  cluster: Cluster,
  manifest: Manifest,
): Promise<DiagnosticError | undefined> {
  try {
    await cluster.send(manifest.address, {
      method: 'POST',
      headers: { 'content-type': 'application/yaml' },
      query: { dryRun: 'All', fieldManager: FIELD_MANAGER, fieldValidation: 'Strict' },
      body: bodyOf(manifest.object),
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiStatusError)) throw error;
    return HELD_BY_OLD_OBJECT.test(error.reason) ? undefined : explainRefusal(error, manifest);
  }
}

/** The new object with the old one's defaults, so that a diff shows only what was edited. */
function estimateReplacement(declared: KubeObject, live: KubeObject): KubeObject {
  const applied = fieldsOf(managerEntriesOf(live).filter(isOurs));
  const removed = applied.filter((path) => !locate(declared, path));
  return withDefaults(declared, withoutFields(live, removed)) as KubeObject;
}

function withDefaults(declared: Value, live: Value | undefined): Value {
  if (Array.isArray(declared))
    return declared.map((item, index) => {
      const isSameItem = valueAt(item, 'name') === valueAt(live, index, 'name');
      return isSameItem ? withDefaults(item, valueAt(live, index)) : item;
    });
  if (!isMapping(declared) || !isMapping(live)) return declared;
  const result = { ...live };
  for (const [key, value] of entriesOf(declared))
    put(result, key, withDefaults(value, valueAt(live, key)));
  return result;
}

function isStatefulSet({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'StatefulSet' && apiVersion.startsWith('apps/');
}
