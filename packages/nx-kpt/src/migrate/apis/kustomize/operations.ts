import { clone, copyField } from '../../../yaml/trivia.ts';
import {
  type Collection,
  type FieldPath,
  type Mapping,
  type Value,
  isMapping,
  listAt,
  put,
  stringAt,
  valueAt,
} from '../../../yaml/value.ts';
import { convert, movePath } from '../convert.ts';
import type { Part } from '../drafts.ts';
import { removeField } from '../fields.ts';
import type { Migration } from '../migration.ts';
import type { Selection } from './selection.ts';

/** Converts the paths and values of a JSON patch (RFC 6902). */
export function convertOperations(
  patch: Part<Value[]>,
  selection: Selection,
  migration: Migration,
): void {
  const { upgrade, patched } = selection;
  // A field that a CRD's versions shared is now repeated in each version.
  const versions = Math.max(listAt(patched?.value, 'spec', 'versions').length, 1);
  const copies: Mapping[] = [];

  for (const [index, operation] of patch.value.entries()) {
    const pointer = stringAt(operation, 'path')?.slice(1);
    if (!isMapping(operation) || pointer === undefined) continue;
    const moved = movePath(pointer, upgrade);
    convertValue(operation, pointer, moved.replace('*', '0'), selection, (text) =>
      migration.note(patch, [index], text),
    );
    const from = stringAt(operation, 'from')?.slice(1);
    if (from !== undefined) operation.from = `/${movePath(from, upgrade).replace('*', '0')}`;
    operation.path = `/${moved.replace('*', '0')}`;
    for (let version = 1; moved.includes('*') && version < versions; version++) {
      copies.push(
        Object.assign(clone(operation), { path: `/${moved.replace('*', String(version))}` }),
      );
    }
  }
  patch.value.push(...copies);
}

/** Converts an object that holds nothing but the value, and takes the value back out of it. */
function convertValue(
  operation: Mapping,
  pointer: string,
  moved: string,
  { upgrade, patched }: Selection,
  note: (text: string) => void,
): void {
  if (operation.value === undefined) return;
  const [oldPath, newPath] = [keysOf(pointer), keysOf(moved)];
  const object: Mapping = {};
  copyField(operation, 'value', holderAt(object, oldPath), oldPath.at(-1));
  convert(object, upgrade, {
    role: 'fragment',
    patched: patched?.original,
    note(path, text) {
      if (newPath.every((key, depth) => path[depth] === key)) note(text);
    },
  });
  const value = valueAt(object, ...newPath);
  if (value === undefined) {
    note(`/${pointer} has no equal in ${upgrade.to}. Remove this operation.`);
    return;
  }
  // Where a scalar became a mapping, its setter marker moved to a field inside it.
  if (isMapping(value) && !isMapping(operation.value)) removeField(operation, 'value');
  operation.value = value;
}

/** The keys of a path in the wrapping object, in which every list has just one item. */
function keysOf(pointer: string): FieldPath {
  return pointer.split('/').map((key) => (/^(\d+|-)$/.test(key) ? 0 : key));
}

function holderAt(object: Mapping, path: FieldPath): Collection {
  return path
    .slice(0, -1)
    .reduce<Collection>(
      (parent, key, depth) => put(parent, key, path[depth + 1] === 0 ? [] : {}),
      object,
    );
}
