import { ApiStatusError } from '../../cluster/api-status-error.ts';
import { type Cluster, FIELD_MANAGER } from '../../cluster/cluster.ts';
import { type KubeObject, annotationOf, describeIdentity } from '../../kubernetes/object.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { type Value, entriesOf, isMapping, put, valueAt } from '../../yaml/value.ts';
import { type Manifest, bodyOf, isRunOnce } from '../desired/manifests.ts';
import { locate, withoutFields } from '../fields/field-set.ts';
import { fieldsOf, isOurs, managerEntriesOf } from '../fields/managers.ts';
import { hasKeepAnnotation, isStatefulSet } from '../model/live.ts';
import { dependentsOf, possibleDependentsIn } from '../observe/cascade.ts';
import { dataLossOf } from '../plan/data-loss.ts';
import type { DryRunResult } from '../plan/plan.ts';
import { REPLACE, explainRefusal } from '../requests/refusals.ts';

/** Refusals that come from the old object's being there. */
const HELD_BY_OLD_OBJECT = /already (exists|allocated)|exceeded quota/;

/** Whether an object is replaced when the server refuses its change as immutable. */
export function allowsReplacing(manifest: Manifest): boolean {
  return annotationOf(manifest.object, REPLACE) === 'true' || isRunOnce(manifest);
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
