import type { KubeObject } from '../kubernetes/object.ts';
import { FIELD_MANAGER } from './cluster.ts';
import type { HttpRequest } from './http.ts';

/** A server-side apply, to send to an object's address. */
export function applyRequest(
  body: string,
  { force = false, dryRun = false } = {},
): Omit<HttpRequest, 'path'> {
  return {
    method: 'PATCH',
    headers: { 'content-type': 'application/apply-patch+yaml' },
    query: { fieldManager: FIELD_MANAGER, force: String(force), dryRun: dryRun ? 'All' : '' },
    body,
  };
}

/** No stored object has this version, so applying it fails with a conflict if the object exists. */
export function onlyIfNew(object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, resourceVersion: '1' } };
}
