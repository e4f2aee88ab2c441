import { remember } from '../support/collections.ts';
import type { Variables } from '../support/program.ts';
import { Cluster } from './cluster.ts';
import { type FindContext, loadKubeconfig } from './kubeconfig.ts';

/** Gives the client for a context of the kubeconfig that some variables name, or for its current one. */
export type Connect = (variables: Variables, context: string | undefined) => Cluster;

/**
 * Makes one client for each context and set of variables, which a credential plugin may read.
 * `notify` gets what a client has to say, such as that plugin's prompt.
 */
export function createConnector(notify: (text: string) => void): Connect {
  const kubeconfigs = new Map<Variables, { find: FindContext; clusters: Map<string, Cluster> }>();
  return (variables, name) => {
    const { find, clusters } = remember(kubeconfigs, variables, () => ({
      find: loadKubeconfig(variables, notify),
      clusters: new Map<string, Cluster>(),
    }));
    const context = find(name);
    return remember(clusters, context.name, () => new Cluster(context));
  };
}
