import { KubeConfig, KubernetesObjectApi } from '@kubernetes/client-node';

const KINDS = [
  ['v1', 'Namespace'],
  ['apiextensions.k8s.io/v1', 'CustomResourceDefinition'],
  ['networking.k8s.io/v1', 'NetworkPolicy'],
  ['apps/v1', 'Deployment'],
  ['v1', 'Service'],
  ['policy/v1', 'PodDisruptionBudget'],
  ['platform.example.com/v1', 'Database'],
] as const;

/** A line for each object of the example's kinds that an inventory owns, as the server has it. */
export async function listContents(kubeconfig: string): Promise<string[]> {
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  const api = KubernetesObjectApi.makeApiClient(config);

  const lines: string[] = [];
  for (const [apiVersion, kind] of KINDS) {
    for (const { metadata = {} } of (await api.list(apiVersion, kind)).items) {
      const owner = metadata.annotations?.['config.k8s.io/owning-inventory'];
      const name = [metadata.namespace, metadata.name].filter(Boolean).join('/');
      if (owner !== undefined) lines.push(`${kind.padEnd(26)}${name.padEnd(32)}${owner}`);
    }
  }
  return lines;
}
