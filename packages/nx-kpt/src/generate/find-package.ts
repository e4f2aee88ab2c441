import type { Sources } from '../package/sources.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { nameProjects } from '../workspace/graph/names.ts';
import { type FileTree, findPackages } from './file-tree.ts';

/** The folder of a package that the user named by its project or its folder. */
export async function findPackage(
  tree: FileTree,
  sources: Sources,
  given: string,
): Promise<string> {
  const namings = nameProjects(sources, await findPackages(tree));
  const folder = [...namings].find(([, { name }]) => name === given)?.[0] ?? tree.resolve(given);
  if (sources.isPackage(folder)) return folder;
  throw new DiagnosticError('package-unknown', `${given} is not a package.`, {
    remedy: 'Name a folder that has a Kptfile, or its project.',
  });
}
