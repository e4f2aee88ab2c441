import { hasHttpStatus, ignoring } from '../../cluster/api-status-error.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { type KubeObject, identityOf } from '../../kubernetes/object.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { poll } from '../../support/poll.ts';
import { RESOURCE_GROUP } from './inventory.ts';

const SERVED_WITHIN_SECONDS = 60;
const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** It takes whatever kpt's own CRD does. Where that one is installed, it is left as it is. */
const CRD: KubeObject = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'resourcegroups.kpt.dev' },
  spec: {
    group: RESOURCE_GROUP.group,
    names: { kind: RESOURCE_GROUP.kind, plural: 'resourcegroups' },
    scope: 'Namespaced',
    versions: [
      {
        name: 'v1alpha1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', properties: { spec: OPEN, status: OPEN } } },
      },
    ],
  },
};

/** Tells whether the CRD had to be installed. */
export async function installResourceGroups(cluster: Cluster): Promise<boolean> {
  if (await cluster.discovery.find(RESOURCE_GROUP)) return false;
  await create(
    cluster,
    CRD,
    'Have an administrator apply any package once, or run: kpt live install-resource-group',
  );
  if (await poll({ timeout: SERVED_WITHIN_SECONDS }, () => cluster.discovery.find(RESOURCE_GROUP)))
    return true;
  throw new DiagnosticError(
    'inventory-kind-unserved',
    `the cluster does not serve ${RESOURCE_GROUP.apiVersion}, for inventories.`,
    {
      remedy: `See why: kubectl describe crd ${CRD.metadata.name}`,
    },
  );
}

/** An inventory is written before any object, so its Namespace cannot wait for its package. */
export function createNamespace(cluster: Cluster, name: string): Promise<void> {
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
  return create(cluster, namespace, 'Choose one that exists with --inventory-namespace.');
}

/** Another run may be doing the same, and it does not matter which one wins. */
async function create(cluster: Cluster, object: KubeObject, remedy: string): Promise<void> {
  try {
    const request = { method: 'POST', body: JSON.stringify(object) } as const;
    await cluster.send(identityOf(object), request).catch(ignoring(409));
  } catch (error) {
    if (!hasHttpStatus(error, 403, 422)) throw error;
    throw error.explain(`inventories need the ${object.kind} ${object.metadata.name}`, { remedy });
  }
}
