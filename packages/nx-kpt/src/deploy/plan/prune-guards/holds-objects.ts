import { type KubeObject, describeObject } from '../../../kubernetes/object.ts';
import { unique } from '../../../support/collections.ts';
import { count } from '../../../support/words.ts';
import { RESOURCE_GROUP } from '../../inventory/inventory.ts';
import { hasKeepAnnotation, ownerOf, parentUidsOf, uidOf } from '../../model/live.ts';
import type { CascadeObject } from '../../observe/observation.ts';
import type { PruneGuard } from './guard.ts';

const NAMES_SHOWN = 3;

/** Deleting a Namespace, a CRD or an owner must not take along an object that is meant to stay. */
export const holdsObjects: PruneGuard = (
  { cascade },
  { deletedUids, beingDeleted, candidates },
) => {
  const staying = cascade.filter(({ object }) => !deletedUids.has(uidOf(object)));
  if (staying.length === 0) return undefined;
  const spared = new Set(candidates.map(({ live }) => uidOf(live)));
  const goingInventories = new Set(beingDeleted?.inventories.map(({ object }) => uidOf(object)));

  const isManaged = ({ object, isListed }: CascadeObject): boolean => {
    if (isListed) return true;
    // What a controller made follows its parent, whose annotations it often copies.
    if (parentUidsOf(object).length > 0) return false;
    if (object.kind === RESOURCE_GROUP.kind) return !goingInventories.has(uidOf(object));
    const owner = ownerOf(object);
    if (owner === undefined) return false;
    return spared.has(uidOf(object)) ? !hasKeepAnnotation(object) : !beingDeleted?.ids.has(owner);
  };
  const managed = staying.filter(isManaged).map(({ object }) => object);
  if (managed.length > 0)
    return { action: 'keep', reason: `deleting it would delete ${sample(managed)}` };

  const kept = staying
    .map(({ object }) => object)
    .filter((object) => hasKeepAnnotation(object) && parentUidsOf(object).length === 0);
  if (kept.length === 0) return undefined;
  return { action: 'abandon', reason: `it holds ${sample(kept)}, which an annotation keeps` };
};

function sample(objects: readonly KubeObject[]): string {
  const names = unique(objects.map(describeObject));
  const more = names.splice(NAMES_SHOWN).length;
  return names.join(', ') + (more > 0 ? ` and ${count(more, 'other object')}` : '');
}
