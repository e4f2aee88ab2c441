import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { ANNOTATIONS } from '../package/annotations.ts';
import { KPTFILE } from '../package/kptfile.ts';
import { KRMIGNORE } from '../package/krmignore.ts';
import { OUTPUT_FOLDER } from '../package/listing.ts';
import type { Sources } from '../package/sources.ts';
import { unique } from '../support/collections.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { isWithin } from '../support/paths.ts';
import { overlaysOf } from '../values/overlay.ts';
import { nameProjects } from '../workspace/graph/names.ts';
import type { FileTree } from './file-tree.ts';

/** What goes with a package when it is moved or removed. */
export interface PackageContents {
  readonly folder: string;
  /** Its files and links, with those of the packages below it. */
  readonly files: readonly string[];
  /** Whether a path is one of those, a folder of them, or the package itself. */
  readonly includes: (path: string) => boolean;
}

/** In a service's folder, only the package's own paths count, so the service stays as it is. */
export function contentsOf(tree: FileTree, sources: Sources, folder: string): PackageContents {
  const { resourcePaths, subpackages } = sources.listing(folder);
  const isProjectRoot = folder === '.' || tree.has(`${folder}/package.json`);
  if (!resourcePaths && isProjectRoot) {
    throw new DiagnosticError(
      'folder-shared',
      `${folder} holds a package.json, so not all of it is the package's.`,
      {
        at: { file: posix.join(folder, KPTFILE) },
        remedy: `List the package's own files and folders in ${ANNOTATIONS.resources}, and run this again.`,
      },
    );
  }
  const paths = resourcePaths
    ? [
        ...resourcePaths,
        ...subpackages,
        ...overlaysOf(sources, folder).values(),
        ...[KPTFILE, KRMIGNORE].map((name) => posix.join(folder, name)),
      ]
    : [folder];
  const includes = (path: string): boolean =>
    path === folder || paths.some((each) => isWithin(path, each));
  const { files, links } = tree.list(folder);
  const own = [...files, ...links].filter(includes);

  const repository = unique(own.map((file) => posix.dirname(file))).find(
    (each) => each !== '.' && existsSync(join(tree.root, each, '.git')),
  );
  if (repository === undefined) return { folder, files: own, includes };
  throw new DiagnosticError('folder-shared', `${repository} is a git repository of its own.`, {
    remedy: 'Move or remove it with git.',
  });
}

/** Deletes the rendered output of packages, in every environment and instance. */
export function deleteOutputs(tree: FileTree, sources: Sources, folders: readonly string[]): void {
  const names = [...nameProjects(sources, folders).values()].map(({ name }) => name);
  for (const file of tree.list(OUTPUT_FOLDER).files) {
    const [, ...project] = posix.relative(OUTPUT_FOLDER, posix.dirname(file)).split('/');
    if (names.includes(project.join('/'))) tree.delete(file);
  }
}
