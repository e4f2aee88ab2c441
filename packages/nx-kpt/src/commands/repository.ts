import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Cluster } from '../cluster/cluster.ts';
import { type FindContext, loadKubeconfig } from '../cluster/kubeconfig.ts';
import type { Repository } from '../deploy/repository.ts';
import type { RenderContext } from '../render/context.ts';
import { decryptResources } from '../secrets/sops/decrypt.ts';
import { remember } from '../support/collections.ts';
import { attempt } from '../support/diagnostic.ts';
import { parseJson } from '../support/json.ts';
import type { Variables } from '../support/program.ts';
import { checkoutOf } from '../workspace/checkout/checkout.ts';
import type { Target } from '../workspace/settings.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type Value, stringAt } from '../yaml/value.ts';
import type { ClusterOptions } from './command.ts';
import { withHooksMarked } from './hooks.ts';

const DEFAULT_INVENTORY_NAMESPACE = 'default';
const NAMELESS_WORKSPACE = 'workspace';

export interface RepositoryOptions {
  /** Its `.env` files may choose the kubeconfig. */
  readonly command: Target;
  readonly optionsOf: (project: string) => ClusterOptions;
  /** Gets what the client has to say, such as a credential plugin's prompt. */
  readonly notify: (text: string) => void;
}

/** A workspace, as the code that deploys it sees it. */
export function repositoryOf(workspace: Workspace, options: RepositoryOptions): Repository {
  const { settings, sources, projects } = workspace;
  const { command, optionsOf } = options;
  const connect = createConnector(options.notify);
  return {
    id: settings.workspaceId ?? packageNameOf(workspace) ?? NAMELESS_WORKSPACE,
    sources,
    secrets: workspace.secrets,
    environments: Object.keys(settings.environments),
    checkout: checkoutOf(workspace),
    packages: projects.filter(({ library }) => !library).map(({ name, root }) => ({ name, root })),
    isIn: ({ name }, environment) =>
      workspace.exclusionOf(workspace.project(name), { environment }) === undefined,
    async resources(name, scope) {
      const project = workspace.project(name);
      workspace.check(project, scope);
      const contextOf = (): RenderContext => workspace.rendering(project, scope).context;
      return withHooksMarked(await workspace.output(project, scope), project.root, contextOf);
    },
    decrypt(name, scope, resources) {
      const variables = workspace.variablesOf(workspace.project(name), command, scope);
      return decryptResources(resources, {
        root: workspace.root,
        variables,
        secrets: workspace.secrets,
      });
    },
    hasRuntimeValues(name, scope) {
      const project = workspace.project(name);
      const { values } = workspace.rendering(project, scope).context;
      const inputs = attempt(() =>
        [project.root, ...sources.ancestors(project.root)].map((folder) => values.inputs(folder)),
      );
      if (!Array.isArray(inputs)) return true;
      return inputs.some(({ variables, artifacts }) => variables.length + artifacts.length > 0);
    },
    checkOrder: (name, scope) => workspace.checkOrder(workspace.project(name), scope),
    async clusterOf(name, scope) {
      const project = workspace.project(name);
      const context = optionsOf(name).context ?? (await workspace.contextOf(project, scope));
      return connect(workspace.variablesOf(project, command, scope), context);
    },
    inventoryNamespaceOf: (name) =>
      optionsOf(name).inventoryNamespace ??
      settings.inventoryNamespace ??
      DEFAULT_INVENTORY_NAMESPACE,
  };
}

/** Gives one client for each context and set of variables, which a credential plugin may read. */
export function createConnector(
  notify: (text: string) => void,
): (variables: Variables, context: string | undefined) => Cluster {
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

function packageNameOf({ root, sources }: Workspace): string | undefined {
  if (!existsSync(join(root, 'package.json'))) return undefined;
  return stringAt(parseJson(sources.text('package.json'), 'package.json') as Value, 'name');
}
