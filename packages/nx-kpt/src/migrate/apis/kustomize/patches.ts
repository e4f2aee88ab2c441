import { isInline } from '../../../render/builders/kustomize/references.ts';
import { joinPath } from '../../../support/paths.ts';
import { type Collection, type Key, isMapping, listAt, valueAt } from '../../../yaml/value.ts';
import { convert } from '../convert.ts';
import { type Drafts, type Part, partsAt } from '../drafts.ts';
import { convertMentions } from '../mentions.ts';
import type { Migration } from '../migration.ts';
import type { Kustomizations } from './kustomizations.ts';
import { convertOperations } from './operations.ts';
import { type Scope, retarget, select } from './selection.ts';

export interface Patch {
  /** Each is a partial object, or a list of operations. */
  readonly bodies: readonly Part<Collection>[];
  /** Without one, each partial object names its own. */
  readonly target?: Part;
}

/** The patches of a kustomization in `folder`, or of one of its built-in transformers. */
export function patchesOf(holder: Part, folder: string, drafts: Drafts): Patch[] {
  const open = (parent: Part<Collection>, key: Key): Part<Collection>[] =>
    openReference(parent, key, folder, drafts);

  const entries = [holder, ...partsAt(holder, 'patches'), ...partsAt(holder, 'patchesJson6902')];
  const described = entries.map((entry) => ({
    bodies: ['path', 'patch', 'jsonOp'].flatMap((field) => open(entry, field)),
    target: partsAt(entry, 'target')[0],
  }));
  const bare = ['patchesStrategicMerge', 'patches', 'paths'].flatMap((field) =>
    openEach(holder, field, folder, drafts),
  );
  return [...described, { bodies: [...bare, ...open(holder, 'patches')] }];
}

/** The documents of each item of a list of file names and inline texts. */
export function openEach(
  holder: Part,
  field: string,
  folder: string,
  drafts: Drafts,
): Part<Collection>[] {
  const list = { ...holder, value: listAt(holder.value, field), path: [...holder.path, field] };
  return list.value.flatMap((_, index) => openReference(list, index, folder, drafts));
}

export function openReference(
  parent: Part<Collection>,
  key: Key,
  folder: string,
  drafts: Drafts,
): Part<Collection>[] {
  const text = valueAt(parent.value, key);
  if (typeof text !== 'string') return [];
  return isInline(text) ? drafts.openInline(parent, key) : drafts.open(joinPath(folder, text));
}

/** Several kustomizations can share a patch's file, and it must be converted only once. */
const converted = new WeakSet<Collection>();

export function convertPatch(
  { bodies, target }: Patch,
  scope: Scope,
  kustomize: Kustomizations,
  migration: Migration,
): void {
  const targeted = target && select(target, scope, migration);
  if (target && targeted) retarget(target, targeted, scope, migration);

  for (const body of bodies.filter(({ value }) => !converted.has(value))) {
    const { value } = body;
    if (migration.isInFolder(body.file)) convertMentions(body, migration);
    const selection =
      !isMapping(value) || (targeted && target.value.kind !== undefined)
        ? targeted
        : select({ ...body, value }, scope, migration);
    if (!selection) continue;
    converted.add(value);
    if (!isMapping(value)) {
      convertOperations({ ...body, value }, selection, migration);
      continue;
    }
    const refusal = convert(value, selection.upgrade, {
      role: value.$patch === 'replace' ? 'object' : 'patch',
      patched: selection.patched?.original,
      selectorIsSupplied: selection.patched && kustomize.suppliesSelector(selection.patched.file),
      note: (path, text) => migration.note(body, path, text),
    });
    if (refusal !== undefined) migration.leave(body, [], refusal);
  }
}
