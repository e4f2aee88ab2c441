import { type Value, listAt, valueAt } from '../../yaml/value.ts';
import { type ManagedPath, fieldAt, locate } from './field-set.ts';
import type { FieldContext, FieldRule } from './rule.ts';

/** Parts of an object that make sense only as a whole, such as a probe with its one handler. */
const WHOLE_FIELD = /^f:(\w+Probe|postStart|preStop)$/;
const WHOLE_ITEMS = /^f:(env|ports|volumes|volumeMounts)$/;

/** A field that leaves the manifest goes, even if it was changed by hand since it was applied. */
export const removedAfterEdit: FieldRule = ({ setByHand, wasDeclared, declared }) =>
  setByHand.filter((path) => wasDeclared(path) && !locate(declared, path));

/**
 * Some edits by hand leave a field behind when the manifest's value is restored: a port whose
 * number, which is its key, was changed, or a variable that got a `value` for its `valueFrom`.
 */
export const changedByHand: FieldRule = (context) =>
  context.setByHand.filter(
    (path) =>
      !locate(context.declared, path) &&
      path.some((_, depth) => isDeclaredWhole(path.slice(0, depth + 1), context)),
  );

function isDeclaredWhole(path: ManagedPath, context: FieldContext): boolean {
  const isItem = WHOLE_ITEMS.test(path.at(-2) ?? '') && path.at(-1)?.startsWith('k:') === true;
  if (!isItem && !WHOLE_FIELD.test(path.at(-1) ?? '')) return false;
  return locate(context.declared, path) !== undefined || (isItem && hasChangedKey(path, context));
}

/** The manifest has an item of the same name, which is no longer there under its own key. */
function hasChangedKey(item: ManagedPath, { declared, live }: FieldContext): boolean {
  const list = item.slice(0, -1);
  const name = fieldAt(live, [...item, 'f:name']);
  const keys = Object.keys(JSON.parse(item.at(-1)?.slice(2) ?? '{}') as object);
  const isInCluster = (wanted: Value): boolean =>
    listAt(fieldAt(live, list)).some((it) =>
      keys.every((key) => [undefined, valueAt(it, key)].includes(valueAt(wanted, key))),
    );
  return listAt(fieldAt(declared, list)).some(
    (wanted) => valueAt(wanted, 'name') === name && !isInCluster(wanted),
  );
}
