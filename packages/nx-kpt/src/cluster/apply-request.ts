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

/** Sets a version that no stored object has, so that the apply conflicts if the object exists. */
export function onlyIfNew(object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, resourceVersion: '1' } };
}
