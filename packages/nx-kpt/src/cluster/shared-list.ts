import { setImmediate } from 'node:timers/promises';
import type { KubeObject } from '../kubernetes/object.ts';
import { hasHttpStatus } from './api-status-error.ts';
import { ResponseTooLarge } from './http.ts';

type ObjectsByName = ReadonlyMap<string, KubeObject>;

/** Lists a collection, or throws a `ResponseTooLarge` once it is longer than `maxBytes`. */
export type BoundedList = (maxBytes: number) => Promise<KubeObject[]>;

/** Up to this many objects are cheaper to get one by one. */
const FEW = 3;
/** How much of a list is worth reading to save one request. */
const BYTES_PER_OBJECT = 32 * 1024;

/**
 * One list of a kind in a namespace, shared by all the packages that read objects from it. Its size
 * is limited by the number of objects that we want, since it also holds other people's.
 */
export class SharedList {
  readonly #list: BoundedList;
  /** The names asked for since the last list that succeeded. */
  #wanted = new Set<string>();
  /** The number of wanted names above which a list is worth trying. */
  #threshold = FEW;
  #latest: { startedAt: number; readonly objects: Promise<ObjectsByName | undefined> } | undefined;

  constructor(list: BoundedList) {
    this.#list = list;
  }

  /** The collection as of `since` or later, or undefined if it is better to get each name. */
  async read(names: readonly string[], since: number): Promise<ObjectsByName | undefined> {
    for (const name of names) this.#wanted.add(name);
    if (this.#latest && this.#latest.startedAt >= since) return this.#latest.objects;
    if (this.#wanted.size <= this.#threshold) return undefined;
    // The list starts a moment later, so that it serves all who ask in this turn of the event loop.
    const latest = {
      startedAt: Infinity,
      objects: setImmediate().then((): Promise<ObjectsByName | undefined> => {
        latest.startedAt = performance.now();
        return this.#load();
      }),
    };
    this.#latest = latest;
    return latest.objects;
  }

  async #load(): Promise<ObjectsByName | undefined> {
    const wanted = this.#wanted;
    this.#wanted = new Set();
    try {
      const objects = await this.#list(wanted.size * BYTES_PER_OBJECT);
      return new Map(objects.map((object) => [object.metadata.name, object]));
    } catch (error) {
      this.#latest = undefined;
      // A user may be allowed to get objects but not to list them.
      if (hasHttpStatus(error, 403)) this.#threshold = Infinity;
      else if (error instanceof ResponseTooLarge) this.#threshold = wanted.size * 2;
      else throw error;
      for (const name of wanted) this.#wanted.add(name);
      return undefined;
    }
  }
}
