interface Entry {
  /** In base64, as is the value. */
  readonly key: string;
  readonly value: string;
  readonly mod_revision: string;
}

const EVERYTHING = { key: btoa('/'), range_end: btoa('0') };

/** All that an etcd held at one time. */
export class Snapshot {
  readonly #url: string;
  readonly #entries: ReadonlyMap<string, Entry>;

  static async take(url: string): Promise<Snapshot> {
    return new Snapshot(url, await call(url, 'range', EVERYTHING));
  }

  private constructor(url: string, entries: readonly Entry[]) {
    this.#url = url;
    this.#entries = new Map(entries.map((entry) => [entry.key, entry]));
  }

  has(key: string): boolean {
    return this.#entries.has(btoa(key));
  }

  /** Deletes the keys that have come since, and puts back those that have changed or gone. */
  async restore(): Promise<void> {
    const now = await call(this.#url, 'range', { ...EVERYTHING, keys_only: true });
    // The keys are sorted, so each row of new ones goes in one request.
    let first: string | undefined;
    for (const { key } of [...now, { key: EVERYTHING.range_end }]) {
      if (!this.#entries.has(key) && key !== EVERYTHING.range_end) first ??= key;
      else if (first !== undefined) {
        await call(this.#url, 'deleterange', { key: first, range_end: key });
        first = undefined;
      }
    }
    const revisions = new Map(now.map(({ key, mod_revision }) => [key, mod_revision]));
    for (const { key, value, mod_revision } of this.#entries.values())
      if (revisions.get(key) !== mod_revision) await call(this.#url, 'put', { key, value });
  }
}

async function call(url: string, method: string, request: object): Promise<Entry[]> {
  const body = JSON.stringify(request);
  const response = await fetch(`${url}/v3/kv/${method}`, { method: 'POST', body });
  if (!response.ok) throw new Error(`etcd refused a ${method}: ${await response.text()}`);
  return ((await response.json()) as { kvs?: Entry[] }).kvs ?? [];
}
