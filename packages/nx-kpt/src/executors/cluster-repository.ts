import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from '../cluster/fleet.ts';
import { DEFAULT_ENVIRONMENT } from '../package/output.ts';
import { type Value, stringAt } from '../yaml/value.ts';
import type { Batch, Task } from './batch.ts';
import { type ClusterOptions, textOf } from './cluster-options.ts';
import type { Workspace } from './workspace.ts';

const DEFAULT_INVENTORY_NAMESPACE = 'default';
const NAMELESS_WORKSPACE = 'workspace';

/** The workspace of a batch, as the code that deploys it wants to see it. */
export function repositoryOf(
  { workspace, tasks, context }: Batch<ClusterOptions>,
  optionsOf: (project: string) => ClusterOptions,
): Repository {
  const { settings, sources, projects } = workspace;
  const rendered = new Set(
    tasks
      .filter((task) => followsRender(task, context))
      .map(({ project, environment }) => `${environment}/${project.name}`),
  );
  return {
    id: settings.workspaceId ?? packageNameOf(workspace) ?? NAMELESS_WORKSPACE,
    sources,
    packages: projects.filter(({ library }) => !library).map(({ name, root }) => ({ name, root })),
    environments: Object.keys(settings.environments),
    async resources(name, environment) {
      const project = workspace.project(name);
      workspace.check(project, environment);
      return rendered.has(`${environment}/${name}`)
        ? workspace.output(project, environment)
        : workspace.render(project, environment);
    },
    checkOrder: (name, environment) => workspace.checkOrder(workspace.project(name), environment),
    contextOf: (name, environment) =>
      textOf('context', optionsOf(name).context) ??
      workspace.contextOf(workspace.project(name), environment),
    inventoryNamespaceOf: (name) =>
      textOf('inventory-namespace', optionsOf(name).inventoryNamespace) ??
      settings.inventoryNamespace ??
      DEFAULT_INVENTORY_NAMESPACE,
  };
}

/**
 * Whether this run has just written the task's output. After `--exclude-task-dependencies`, or
 * `--environment` in place of `-c`, what lies in `dist` may be of any age.
 */
function followsRender(
  { id, project, environment }: Task<unknown>,
  { taskGraph, projectsConfigurations }: Batch<unknown>['context'],
): boolean {
  const targets = projectsConfigurations.projects[project.name]?.targets;
  return (taskGraph?.dependencies[id] ?? [])
    .flatMap((dependency) => taskGraph?.tasks[dependency.id] ?? [])
    .some(
      ({ target, overrides }) =>
        target.project === project.name &&
        targets?.[target.target]?.executor === 'nx-kpt:render' &&
        (stringAt(overrides as Value, 'environment') ??
          target.configuration ??
          DEFAULT_ENVIRONMENT) === environment,
    );
}

function packageNameOf({ root }: Workspace): string | undefined {
  const file = join(root, 'package.json');
  if (!existsSync(file)) return undefined;
  return stringAt(JSON.parse(new TextDecoder().decode(readFileSync(file))) as Value, 'name');
}
