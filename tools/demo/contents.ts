import { Cluster } from '../../packages/nx-kpt/src/cluster/cluster.ts';
import { loadKubeconfig } from '../../packages/nx-kpt/src/cluster/kubeconfig.ts';
import { stringAt } from '../../packages/nx-kpt/src/yaml/value.ts';

const KINDS = [
  ['v1', 'Namespace'],
  ['apiextensions.k8s.io/v1', 'CustomResourceDefinition'],
  ['networking.k8s.io/v1', 'NetworkPolicy'],
  ['v1', 'Secret'],
  ['batch/v1', 'Job'],
  ['apps/v1', 'Deployment'],
  ['v1', 'Service'],
  ['policy/v1', 'PodDisruptionBudget'],
  ['platform.example.com/v1', 'Database'],
] as const;

/** A line for each object of the example's kinds that an inventory owns, as the server has it. */
export async function listContents(kubeconfig: string): Promise<string[]> {
  const cluster = new Cluster(loadKubeconfig({ KUBECONFIG: kubeconfig })(undefined));

  const lines: string[] = [];
  for (const [apiVersion, kind] of KINDS) {
    const served = await cluster.discovery.find({ group: '', apiVersion, kind });
    for (const { metadata } of served ? await cluster.list(served, '') : []) {
      const owner = stringAt(metadata, 'annotations', 'config.k8s.io/owning-inventory');
      const name = [metadata.namespace, metadata.name].filter(Boolean).join('/');
      if (owner !== undefined) lines.push(`${kind.padEnd(26)}${name.padEnd(32)}${owner}`);
    }
  }
  return lines;
}
