import type { KubeObject } from '../kubernetes/object.ts';
import { ignoring } from './api-status-error.ts';
import type { Cluster, ListOptions } from './cluster.ts';
import type { KindName } from './discovery.ts';

/** Lists objects, or gives none if the user may not list their kind. */
export async function listIfAllowed(
  cluster: Cluster,
  kind: KindName,
  namespace: string,
  options?: ListOptions,
): Promise<KubeObject[]> {
  const served = await cluster.discovery.find(kind);
  const objects = served && cluster.list(served, namespace, options).catch(ignoring(403, 404));
  return (await objects) ?? [];
}
