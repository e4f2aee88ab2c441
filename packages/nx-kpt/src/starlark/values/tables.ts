import { checkLength } from '../limits.ts';
import { Mutable } from './sequences.ts';
import { type HashKey, type Value, hashKeyOf } from './value.ts';

export type Pair = readonly [key: Value, value: Value];

/** The storage of dicts and sets. It keeps the order of insertion. */
export abstract class HashTable extends Mutable {
  #loaded: Map<HashKey, Pair> | undefined;

  get #pairs(): Map<HashKey, Pair> {
    if (this.#loaded) return this.#loaded;
    this.#loaded = new Map();
    for (const pair of this.initialPairs?.() ?? []) this.#loaded.set(hashKeyOf(pair[0]), pair);
    return this.#loaded;
  }

  /** Called at the first use. With it, a host converts only the data that a script looks at. */
  protected initialPairs?(): Iterable<Pair>;

  protected *contents(): Iterable<Value> {
    for (const [key] of this.#pairs.values()) yield key;
  }

  override length(): number {
    return this.#pairs.size;
  }

  override freeze(): Iterable<Value> {
    super.freeze();
    return [...this.pairs()].flat();
  }

  pairs(): Iterable<Pair> {
    return this.#pairs.values();
  }

  find(key: Value): Pair | undefined {
    return this.#pairs.get(hashKeyOf(key));
  }

  has(key: Value): boolean {
    return this.#pairs.has(hashKeyOf(key));
  }

  set(key: Value, value: Value): void {
    this.checkMutable('insert into', 'hash table');
    const hashKey = hashKeyOf(key);
    // Keep the first of two equal keys, such as 1 and 1.0.
    const first = typeof key === 'string' ? key : (this.#pairs.get(hashKey)?.[0] ?? key);
    checkLength(this.#pairs.set(hashKey, [first, value]).size);
  }

  delete(key: Value): Pair | undefined {
    this.checkMutable('delete from', 'hash table');
    const pair = this.find(key);
    this.#pairs.delete(hashKeyOf(key));
    return pair;
  }

  deleteFirst(): Pair | undefined {
    const [first] = this.pairs();
    return first && this.delete(first[0]);
  }

  clear(): void {
    this.checkMutable('clear', 'hash table');
    this.#pairs.clear();
  }
}

export class Dict extends HashTable {
  readonly type = 'dict';

  constructor(pairs: Iterable<Pair> = []) {
    super();
    this.update(pairs);
  }

  override get(key: Value): Value | undefined {
    return this.find(key)?.[1];
  }

  update(pairs: Iterable<Pair>): void {
    for (const [key, value] of pairs) this.set(key, value);
  }

  repr(show: (value: Value) => string): string {
    return `{${Array.from(this.pairs(), ([key, value]) => `${show(key)}: ${show(value)}`).join(', ')}}`;
  }
}

export class StarlarkSet extends HashTable {
  readonly type = 'set';

  constructor(items: Iterable<Value> = []) {
    super();
    for (const item of items) this.set(item, null);
  }

  union(other: StarlarkSet): StarlarkSet {
    return new StarlarkSet([...this.contents(), ...other.contents()]);
  }

  intersection(other: StarlarkSet): StarlarkSet {
    return new StarlarkSet([...other.contents()].filter((item) => this.has(item)));
  }

  difference(other: StarlarkSet): StarlarkSet {
    return new StarlarkSet([...this.contents()].filter((item) => !other.has(item)));
  }

  symmetricDifference(other: StarlarkSet): StarlarkSet {
    return this.difference(other).union(other.difference(this));
  }

  isSubsetOf(other: StarlarkSet): boolean {
    return [...this.contents()].every((item) => other.has(item));
  }

  repr(show: (value: Value) => string): string {
    return `set([${Array.from(this.contents(), (item) => show(item)).join(', ')}])`;
  }
}
