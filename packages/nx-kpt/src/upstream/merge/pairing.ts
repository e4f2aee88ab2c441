import { groupBy } from '../../support/collections.ts';
import { type Value, scalarsOf } from '../../yaml/value.ts';
import type { Sides } from './sides.ts';

/** Items with equal keys are one item. An item with no key is left for another rule. */
export type KeyOf<T> = (item: T) => string | undefined;

/** One item through its three versions. */
export type Match<T> = Sides<T | undefined>;

/** Works out, rule by rule, which item of one sequence became which item of another. */
export class Pairing<T extends object> {
  readonly pairs = new Map<T, T>();
  readonly #taken = new Set<T>();
  readonly #from: readonly T[];
  readonly #to: readonly T[];

  constructor(from: readonly T[], to: readonly T[]) {
    this.#from = from;
    this.#to = to;
  }

  isFree(item: T): boolean {
    return !this.pairs.has(item) && !this.#taken.has(item);
  }

  pair(from: T | undefined, to: T | undefined): void {
    if (!from || !to || !this.isFree(from) || !this.isFree(to)) return;
    this.pairs.set(from, to);
    this.#taken.add(to);
  }

  /** Pairs the free items that share a key, in order, where both sequences have as many of them. */
  by(...rules: KeyOf<T>[]): this {
    for (const keyOf of rules) {
      for (const [from, to] of this.groups(keyOf)) {
        if (from.length === to.length) from.forEach((item, index) => this.pair(item, to[index]));
      }
    }
    return this;
  }

  /** Pairs each free item of `from` with the most similar of `to`, if they share half of their values. */
  bySimilarity(from: readonly T[], to: readonly T[], valueOf: (item: T) => Value): void {
    const leaves = new Map(
      [...from, ...to].map((item) => [item, new Set(leavesOf(valueOf(item)))]),
    );
    const candidates = from.flatMap((left) =>
      to.map((right) => ({ left, right, score: overlap(leaves.get(left), leaves.get(right)) })),
    );
    for (const { left, right, score } of candidates.sort((a, b) => b.score - a.score)) {
      if (score >= 0.5) this.pair(left, right);
    }
  }

  /** The free items of both sequences, for each key that both have. */
  groups(keyOf: KeyOf<T>): [from: T[], to: T[]][] {
    const free = (items: readonly T[]): Map<string | undefined, T[]> =>
      groupBy(
        items.filter((item) => this.isFree(item)),
        keyOf,
      );
    const unpaired = free(this.#to);
    return [...free(this.#from)].flatMap(([key, from]) => {
      const to = unpaired.get(key);
      return key !== undefined && to ? [[from, to]] : [];
    });
  }
}

/** Follows every item through the three versions. What both sides added is paired by `identities`. */
export function matchAll<T extends object>(
  { base, local, upstream }: Sides<readonly T[]>,
  since: Record<'local' | 'upstream', Pairing<T>>,
  identities: readonly KeyOf<T>[],
): Match<T>[] {
  const ours = local.filter((item) => since.local.isFree(item));
  const theirs = upstream.filter((item) => since.upstream.isFree(item));
  const added = new Pairing(ours, theirs).by(...identities);
  return [
    ...base.map((item) => ({
      base: item,
      local: since.local.pairs.get(item),
      upstream: since.upstream.pairs.get(item),
    })),
    ...ours.map((item) => ({ base: undefined, local: item, upstream: added.pairs.get(item) })),
    ...theirs
      .filter((item) => added.isFree(item))
      .map((item) => ({ base: undefined, local: undefined, upstream: item })),
  ];
}

/**
 * Puts matches in the local order, or in upstream's where only upstream reordered them. What the
 * other side added goes before the item that follows it there. Where both sides added items at one
 * place, the local ones come first, unless `upstreamFirst` is set.
 */
export function arrange<T extends object>(
  matches: readonly Match<T>[],
  sides: Sides<readonly T[]>,
  upstreamFirst = false,
): Match<T>[] {
  const inOrderOf = (side: keyof Sides<T>): Match<T>[] => {
    const byItem = new Map(matches.map((match) => [match[side], match]));
    return sides[side].flatMap((item) => byItem.get(item) ?? []);
  };
  const [base, local, upstream] = [inOrderOf('base'), inOrderOf('local'), inOrderOf('upstream')];
  const followsUpstream = isInOrder(local, base) && (upstreamFirst || !isInOrder(upstream, base));
  const [result, other] = followsUpstream ? [upstream, local] : [local, upstream];

  let position = result.length;
  for (const match of other.toReversed()) {
    const known = result.indexOf(match);
    if (known === -1) result.splice(position, 0, match);
    else position = known;
  }
  return result;
}

function isInOrder<T>(items: readonly T[], order: readonly T[]): boolean {
  const positions = items.map((item) => order.indexOf(item)).filter((index) => index !== -1);
  return positions.every((position, index) => position >= (positions[index - 1] ?? 0));
}

function leavesOf(value: Value): string[] {
  return scalarsOf(value).map(([path, scalar]) => `${path.join('/')}=${String(scalar)}`);
}

function overlap(left = new Set<string>(), right = new Set<string>()): number {
  const shared = [...left].filter((leaf) => right.has(leaf)).length;
  return (2 * shared) / Math.max(left.size + right.size, 1);
}
