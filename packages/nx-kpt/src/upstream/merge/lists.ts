import { diffArrays } from 'diff';
import { type Key, type Value, equal, isCollection } from '../../yaml/value.ts';
import { type Item, type ListKeys, keysFor } from './list-keys.ts';
import { type Match, Pairing, arrange, matchAll } from './pairing.ts';
import { type Sides, allSides, mapSides } from './sides.ts';

/** Whether the items of a list have merge keys in all of its versions. */
export function isKeyed(field: Key | undefined, lists: Sides<Value[]>): boolean {
  return keysFor(field, allSides(lists).flatMap(itemsOf)).keyed;
}

/** The items of three versions of a list, matched, in the order that the merged list has. */
export function matchItems(field: Key | undefined, lists: Sides<Value[]>): Match<Item>[] {
  const items = mapSides(lists, itemsOf);
  const keys = keysFor(field, allSides(items).flat());
  const since = {
    local: pairItems(items.base, items.local, keys),
    upstream: pairItems(items.base, items.upstream, keys),
  };
  // Compare items with their flags, so that equal values after different flags are not paired.
  const whole = (item: Item): string => [keys.identities[0]?.(item), contentOf(item)].join();
  const matches = matchAll(items, since, [...keys.identities, whole]);
  // Put a package's own mutators after its blueprint's, so that its values win.
  return arrange(matches, items, field === 'mutators');
}

function pairItems(before: Item[], after: Item[], keys: ListKeys): Pairing<Item> {
  const pairing = new Pairing(before, after);
  const parts = diffArrays(before, after, { comparator: (a, b) => equal(a.value, b.value) });
  const gaps = [{ removed: [] as Item[], added: [] as Item[] }];
  const unchanged: [Item | undefined, Item][] = [];
  let position = 0;
  for (const { added, removed, value } of parts) {
    if (added || removed) gaps.at(-1)?.[added ? 'added' : 'removed'].push(...value);
    else {
      unchanged.push(
        ...value.map((item, step): [Item | undefined, Item] => [before[position + step], item]),
      );
      gaps.push({ removed: [], added: [] });
    }
    if (!added) position += value.length;
  }

  // Prefer items that kept their place: where items repeat, a diff can take an edit for a move.
  const inPlace = before.filter(({ value, index }) => equal(value, after[index]?.value));
  if (before.length === after.length && inPlace.length === unchanged.length) {
    for (const item of inPlace) pairing.pair(item, after[item.index]);
    gaps.splice(0, gaps.length, { removed: before, added: after });
  } else {
    for (const [from, to] of unchanged) pairing.pair(from, to);
  }

  pairing.by(contentOf, ...keys.identities, ...keys.hints);
  for (const gap of keys.positional ? gaps : []) {
    const [removed, added] = [gap.removed, gap.added].map((items) =>
      items.filter((item) => pairing.isFree(item)),
    ) as [Item[], Item[]];
    if (removed.length !== added.length && removed.some(({ value }) => isCollection(value))) {
      pairing.bySimilarity(removed, added, ({ value }) => value);
    } else {
      removed.forEach((item, step) => pairing.pair(item, added[step]));
    }
  }
  return pairing;
}

function itemsOf(list: Value[]): Item[] {
  return list.map((value, index) => ({ list, index, value }));
}

function contentOf({ value }: Item): string {
  return JSON.stringify(value);
}
