import type { Address } from '../../cluster/cluster.ts';
import { APPLY_TIME_MUTATION } from '../../kubernetes/mutation.ts';
import {
  type Identity,
  type KubeObject,
  type Resource,
  annotationOf,
  identityKey,
} from '../../kubernetes/object.ts';
import { KPTFILE } from '../../package/kptfile.ts';
import { joinPath } from '../../support/paths.ts';
import { mappingAt } from '../../yaml/value.ts';
import { isHook, isRunOnce } from '../desired/manifests.ts';
import { toFieldsV1, withOnlyFields } from '../fields/field-set.ts';
import { fieldsOf, isOurs, isPredecessor, managerEntriesOf } from '../fields/managers.ts';
import type { Commit } from '../inventory/inventory.ts';
import { isTerminating, ownerOf, withAnnotation } from '../model/live.ts';
import type { Plan, Step } from '../plan/plan.ts';
import { type DeployUnit, type Desired, lastSeenInventory } from '../unit.ts';

interface Entry {
  readonly address: Address;
  /** Absent for an object that the run creates. */
  readonly live: KubeObject | undefined;
  readonly step?: Step;
}

/** A package's objects as they were before a run. It holds decrypted values, and is never stored. */
export class Snapshot {
  readonly #unit: DeployUnit;
  readonly #entries = new Map<string, Entry>();
  readonly #ids = new Set<string | undefined>();
  #commit: Commit | undefined;
  #earlierCompletions: ReadonlyMap<string, string> = new Map();

  constructor(unit: DeployUnit) {
    this.#unit = unit;
  }

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  /** Call it before a plan is executed. What an earlier plan of the run saw comes first. */
  async add({ observation: { inventories, completions }, stages }: Plan): Promise<void> {
    if (this.isEmpty) {
      // What a failed run left is the state of no commit.
      if (!inventories.current?.isUnfinished) this.#commit = inventories.current?.commit;
      this.#earlierCompletions = completions;
    }
    for (const id of inventories.ids) this.#ids.add(id);
    for (const step of stages.flat()) {
      const { manifest, live } = step;
      const known = this.#entries.get(manifest.key);
      const isMadeByOthers = !known?.live && live && !this.#isOwned(live);
      if (!known || isMadeByOthers)
        this.#entries.set(manifest.key, { address: manifest.address, live, step });
    }

    const isNew = (entry: Identity): boolean => !this.#entries.has(identityKey(entry));
    const undeclared = [...inventories.entries.values()].filter(isNew);
    const objects = await this.#unit.cluster.read(undeclared);
    for (const address of undeclared) {
      const live = objects.get(identityKey(address));
      if (!live || !isTerminating(live)) this.#entries.set(identityKey(address), { address, live });
    }
  }

  /** What to declare so that applying it undoes the run. What the run created is left out. */
  async state(): Promise<Pick<Desired, 'resources' | 'origin'>> {
    const { cluster, root } = this.#unit;
    const objects = await cluster.read([...this.#entries.values()].map(({ address }) => address));
    const completions = (await lastSeenInventory(this.#unit))?.completions;
    const resources = [...this.#entries].flatMap(([key, { live, step }]) => {
      // A Job or hook that has run stays declared, or the inventory would forget that it has.
      const hasRun = (live && this.#isOwned(live)) || this.#earlierCompletions.has(key);
      if (step && isHook(step.manifest)) return hasRun ? [declarationOf(step)] : [];
      if (step && isRunOnce(step.manifest))
        return hasRun || completions?.has(key) ? [declarationOf(step)] : [];
      const now = objects.get(key);
      const isShared = step !== undefined && step.ownership.sharedWith.length > 0;
      if (!live || !(isShared || this.#isOwned(now ?? live))) return [];
      const object =
        step?.action === 'none' ? declarationOf(step).object : manifestOf(live, now, step);
      return { object, file: step?.manifest.file ?? joinPath(root, KPTFILE) };
    });
    return { resources, origin: { source: 'snapshot', commit: this.#commit } };
  }

  #isOwned(live: KubeObject): boolean {
    return this.#ids.has(ownerOf(live));
  }
}

function declarationOf({ manifest: { object, unresolved, file } }: Step): Resource {
  return { object: unresolved ?? object, file };
}

/** The old values of the fields that we managed before the run, or that the run has taken. */
function manifestOf(before: KubeObject, now: KubeObject | undefined, step?: Step): KubeObject {
  const managers = [
    ...managerEntriesOf(before).filter((it) => isOurs(it) || isPredecessor(it, false)),
    ...managerEntriesOf(now).filter(isOurs),
  ];
  const fields = toFieldsV1([...fieldsOf(managers), ...(step?.fieldTransfer?.taken ?? [])]);
  const managed = withOnlyFields(before, fields) as KubeObject;
  // The values that were copied into it are to be put back too, and not copied anew.
  const content = annotationOf(managed, APPLY_TIME_MUTATION)
    ? withAnnotation(managed, APPLY_TIME_MUTATION, undefined)
    : managed;
  const { apiVersion, kind, metadata } = before;
  const identity = { name: metadata.name, namespace: metadata.namespace };
  return {
    ...content,
    apiVersion,
    kind,
    metadata: { ...mappingAt(content, 'metadata'), ...identity },
  };
}
