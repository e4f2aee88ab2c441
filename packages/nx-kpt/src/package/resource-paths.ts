import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DiagnosticError } from '../support/diagnostic.ts';
import { escapes, isWithin, joinPath } from '../support/paths.ts';
import { ANNOTATIONS, splitList } from './annotations.ts';
import { type Kptfile, stepsOf } from './kptfile.ts';
import { KUSTOMIZATION_NAMES } from './resources.ts';

/**
 * The only files and folders that a package with `nx-kpt.dev/resources` reads resources from: those
 * that it lists, its function configs and its kustomization. They start at the workspace's root.
 */
export function resourcePathsOf(kptfile: Kptfile): string[] | undefined {
  const listed = kptfile.annotations[ANNOTATIONS.resources];
  if (listed === undefined) return undefined;
  const configs = stepsOf(kptfile).flatMap(({ configPath }) => configPath ?? []);
  return [...splitList(listed), ...configs, ...KUSTOMIZATION_NAMES]
    .filter((path) => !escapes(path))
    .map((path) => joinPath(kptfile.file, '..', path));
}

export function isInResourcePaths(path: string, paths: readonly string[] | undefined): boolean {
  return paths?.some((listed) => isWithin(path, listed)) ?? true;
}

/** Fails for a listed path that does not exist, since the next apply would prune its objects. */
export function requireResourcePaths(root: string, kptfile: Kptfile): void {
  const listed = kptfile.annotations[ANNOTATIONS.resources];
  if (listed === undefined) return;
  const fail = (reason: string): never => {
    throw new DiagnosticError('resource-path-invalid', `${ANNOTATIONS.resources} ${reason}.`, {
      at: kptfile.locate('metadata', 'annotations', ANNOTATIONS.resources),
      remedy: 'List files and folders by their paths from the Kptfile, such as: k8s, crds',
    });
  };
  const paths = splitList(listed);
  if (paths.length === 0) fail('is empty');
  for (const path of paths) {
    if (escapes(path)) fail(`names ${path}, which is outside the package`);
    if (!existsSync(join(root, kptfile.file, '..', path)))
      fail(`names ${path}, which does not exist`);
  }
}
