import { fail } from '../errors.ts';
import { indexOf } from '../values/compare.ts';
import { boundsIn, positionIn } from '../values/indexing.ts';
import { repr } from '../values/repr.ts';
import { List, Tuple } from '../values/sequences.ts';
import { Dict, type Pair, StarlarkSet } from '../values/tables.ts';
import { type Value, collect, elementsOf, typeOf } from '../values/value.ts';
import type { Arguments } from './arguments.ts';
import { defineMethods } from './builtin.ts';

/** Wraps a method that returns nothing, so that it returns `None`. */
const returningNone =
  <Self>(action: (self: Self, args: Arguments) => unknown) =>
  (self: Self, args: Arguments): null => {
    action(self, args);
    return null;
  };

export const LIST_METHODS = defineMethods<List>({
  'append(x, /)': returningNone((list, args) => list.append([args.value(0)])),
  'extend(iterable, /)': returningNone((list, args) => list.append(args.items(0), 'extend')),
  'clear()': returningNone((list, args) => splice(list, args, 'clear', 0, list.length())),
  'index(x, start?, end?, /)': (list, args) => {
    const [start, end] = boundsIn(list.length(), args.value(1), args.value(2));
    const index = indexOf(args.budget, list.items.slice(start, end), args.value(0));
    return index === -1 ? fail('value not in list') : BigInt(start + index);
  },
  'insert(index, x, /)': returningNone((list, args) => {
    const [position] = boundsIn(list.length(), args.int(0));
    splice(list, args, 'insert into', position, 0, args.value(1));
  }),
  'pop(index?, /)': (list, args) =>
    splice(list, args, 'pop from', positionIn(list, args.int(0, -1n)), 1),
  'remove(x, /)': returningNone((list, args) => {
    const index = indexOf(args.budget, list.items, args.value(0));
    splice(list, args, 'remove from', index === -1 ? fail('element not found') : index, 1);
  }),
});

/** Returns the first item that it removes. */
function splice(
  list: List,
  { budget }: Arguments,
  action: string,
  start: number,
  count: number,
  ...added: Value[]
): Value {
  list.checkMutable(action);
  budget.spendBytes(list.length() - start);
  return list.items.splice(start, count, ...added)[0] ?? null;
}

export const DICT_METHODS = defineMethods<Dict>({
  'clear()': returningNone((dict) => dict.clear()),
  'get(key, default?, /)': (dict, args) => {
    const pair = dict.find(args.value(0));
    return pair ? pair[1] : args.value(1);
  },
  'items()': (dict, args) => listOf(dict, args, (pair) => new Tuple(pair)),
  'keys()': (dict, args) => listOf(dict, args, ([key]) => key),
  'values()': (dict, args) => listOf(dict, args, ([, value]) => value),
  'pop(key, default?, /)': (dict, args) => {
    const pair = dict.delete(args.value(0));
    if (pair) return pair[1];
    return args.optional(1) === undefined ? fail('missing key') : args.value(1);
  },
  'popitem()': (dict) => new Tuple(dict.deleteFirst() ?? fail('empty dict')),
  'setdefault(key, default?, /)': (dict, args) => {
    if (!dict.has(args.value(0))) dict.set(args.value(0), args.value(1));
    return dict.get(args.value(0)) ?? null;
  },
  'update(pairs?, /, **kwargs)': returningNone((dict, args) => dict.update(pairsOf(args))),
});

function listOf(dict: Dict, { budget }: Arguments, select: (pair: Pair) => Value): List {
  budget.spend(dict.length());
  return new List(Array.from(dict.pairs(), select));
}

/** The entries that the arguments of `dict` or `update` give. */
export function pairsOf(args: Arguments): Pair[] {
  const names = new Set<string>();
  for (const [name] of args.keywords) {
    if (names.has(name)) fail(`duplicate keyword arg: ${repr(name)}`);
    names.add(name);
  }
  const source = args.value(0);
  const pairs = args.items(0).map((item, index): Pair => {
    if (source instanceof Dict) return [item, source.get(item) ?? null];
    const pair = collect(
      args.budget,
      elementsOf(item) ?? fail(`element #${index} is not iterable (${typeOf(item)})`),
    );
    if (pair.length !== 2) fail(`element #${index} has length ${pair.length}, want 2`);
    return [pair[0] ?? null, pair[1] ?? null];
  });
  return [...pairs, ...args.keywords];
}

export const SET_METHODS = defineMethods<StarlarkSet>({
  'add(x, /)': returningNone((set, args) => set.set(args.value(0), null)),
  'clear()': returningNone((set) => {
    if (set.length() > 0) set.clear();
  }),
  'discard(x, /)': returningNone((set, args) => set.delete(args.value(0))),
  'remove(x, /)': returningNone((set, args) => set.delete(args.value(0)) ?? fail('missing key')),
  'pop()': (set) => (set.deleteFirst() ?? fail('empty set'))[0],
  'difference(other, /)': (set, args) => set.difference(operandOf(set, args)),
  'intersection(other, /)': (set, args) => set.intersection(operandOf(set, args)),
  'symmetric_difference(other, /)': (set, args) => set.symmetricDifference(operandOf(set, args)),
  'issubset(other, /)': (set, args) => set.isSubsetOf(operandOf(set, args)),
  'issuperset(other, /)': (set, args) => operandOf(set, args).isSubsetOf(set),
  'union(*args, **kwargs)': (set, args) =>
    new StarlarkSet([...collect(args.budget, set.elements()), ...allItemsOf(args)]),
  'update(*args, **kwargs)': returningNone((set, args) => {
    for (const item of allItemsOf(args)) set.set(item, null);
  }),
});

function operandOf(set: StarlarkSet, args: Arguments): StarlarkSet {
  args.budget.spend(set.length());
  return new StarlarkSet(args.items(0));
}

function allItemsOf(args: Arguments): Value[] {
  if (args.keywords.length > 0) fail('does not accept keyword arguments');
  return args.restIterables().flatMap((elements) => collect(args.budget, elements));
}
