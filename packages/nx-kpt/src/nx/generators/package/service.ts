import { posix } from 'node:path';
import { type Tree, createProjectGraphAsync, getProjects } from '@nx/devkit';
import type { Service } from '../../../generate/package/service.ts';
import { DiagnosticError } from '../../../support/diagnostic.ts';
import { didYouMean } from '../../../support/words.ts';

/** The graph has the targets that plugins infer, and the tree has a project that was just generated. */
export async function findService(tree: Tree, name: string): Promise<Service> {
  const { nodes } = await createProjectGraphAsync();
  const project = nodes[name]?.data ?? getProjects(tree).get(name);
  if (!project) {
    throw new DiagnosticError('project-unknown', `there is no project "${name}".`, {
      remedy: `${didYouMean(name, Object.keys(nodes))}To list them, run: nx show projects`,
    });
  }
  const { root, targets = {} } = project;
  const fromRoot = (output: string): string =>
    posix.normalize(
      output
        .replace('{workspaceRoot}', '.')
        .replaceAll('{projectRoot}', root)
        .replaceAll('{projectName}', name),
    );
  const outputs = Object.entries(targets).map(
    ([target, configuration]) => [target, (configuration.outputs ?? []).map(fromRoot)] as const,
  );
  return { name, folder: root, outputs: new Map(outputs) };
}
