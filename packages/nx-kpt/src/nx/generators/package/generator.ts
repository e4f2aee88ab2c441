import { type GeneratorCallback, type Tree, readNxJson } from '@nx/devkit';
import { type PackageRequest, createPackage } from '../../../generate/package/create.ts';
import { parseAssignments } from '../../../values/requests.ts';
import init from '../init/generator.ts';
import { pluginEntryOf } from '../settings.ts';
import { editTree } from '../tree-files.ts';
import { findService } from './service.ts';

export interface PackageOptions extends Omit<PackageRequest, 'service' | 'values'> {
  readonly project?: string;
  readonly imageFrom?: string;
  readonly values?: unknown;
}

export default async function generator(
  tree: Tree,
  options: PackageOptions,
): Promise<GeneratorCallback> {
  const { project, imageFrom } = options;
  const values = parseAssignments(options.values ?? []);
  const service =
    project === undefined ? undefined : { ...(await findService(tree, project)), imageFrom };
  if (!pluginEntryOf(readNxJson(tree) ?? {})) await init(tree);
  return editTree(tree, (files) => createPackage(files, { ...options, service, values }));
}
