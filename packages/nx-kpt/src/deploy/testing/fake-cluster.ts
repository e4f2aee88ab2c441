import { parse } from 'yaml';
import { ApiStatusError } from '../../cluster/api-status-error.ts';
import { identityKey } from '../../kubernetes/object.ts';
import { overlay } from '../fields/field-set.ts';

/** As much of an API server as ConfigMaps and inventories need, in memory. */
export class FakeCluster {
  context = { name: 'fake', server: 'fake', namespace: 'default' };
  objects = new Map();
  /** Called before each write. It may throw to refuse it. */
  onWrite = () => undefined;
  /** Added to the clock, so that a test need not wait for a lock to lapse. */
  clockOffset = 0;
  discovery = { find: async ({ kind }) => ({ kind, namespaced: true }) };
  #version = 1;

  with = ({ signal }) =>
    Object.assign(Object.create(this), {
      send: async (address, request) => {
        if (request.method) signal?.throwIfAborted();
        return this.send(address, request);
      },
      patchMetadata: async (...args) => {
        signal?.throwIfAborted();
        return this.patchMetadata(...args);
      },
    });

  now = () => Date.now() + this.clockOffset;

  get = async (address) =>
    address.kind === 'Namespace' ? { metadata: {} } : this.objects.get(identityKey(address));

  read = async (addresses) =>
    new Map(
      addresses
        .map(identityKey)
        .flatMap((key) => (this.objects.has(key) ? [[key, this.objects.get(key)]] : [])),
    );

  list = async ({ kind }) => [...this.objects.values()].filter((it) => it.kind === kind);

  patchMetadata = async (address, live, fields) => {
    const current = this.#existing(address, live.metadata.resourceVersion);
    return this.#store(address, overlay(current, { metadata: fields }));
  };

  send = async (address, { method, body, query }) => {
    const sent = body && parse(body);
    const current = this.objects.get(identityKey(address));
    if (method === undefined) return this.#existing(address);
    if (method === 'DELETE') {
      this.#existing(address, sent.preconditions.resourceVersion);
      this.onWrite(method, address);
      this.objects.delete(identityKey(address));
      return current;
    }
    if (method === 'POST' && current) throw new ApiStatusError(409, {});
    if (current || method === 'PUT') this.#existing(address, sent.metadata.resourceVersion);
    const uid = current?.metadata.uid ?? `uid-${this.#version}`;
    const next = overlay(sent, { metadata: { uid } });
    return query?.dryRun ? next : this.#store(address, next);
  };

  #existing(address, resourceVersion?) {
    const current = this.objects.get(identityKey(address));
    if (!current) throw new ApiStatusError(404, {});
    if (resourceVersion && resourceVersion !== current.metadata.resourceVersion)
      throw new ApiStatusError(409, {});
    return current;
  }

  #store(address, object) {
    this.onWrite('write', address);
    const stored = overlay(object, { metadata: { resourceVersion: String(++this.#version) } });
    this.objects.set(identityKey(address), JSON.parse(JSON.stringify(stored)));
    return this.objects.get(identityKey(address));
  }
}
