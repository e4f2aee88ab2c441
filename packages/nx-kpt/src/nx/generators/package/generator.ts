import { type GeneratorCallback, type Tree, readNxJson } from '@nx/devkit';
import { createPackage } from '../../../generate/package/create.ts';
import { parseAssignments } from '../../../values/requests.ts';
import init from '../init/generator.ts';
import { pluginEntryOf } from '../settings.ts';
import { editTree } from '../tree-files.ts';
import { findService } from './service.ts';

export interface PackageOptions {
  readonly folder?: string;
  readonly name?: string;
  readonly type?: 'app' | 'library';
  readonly from?: string;
  readonly overlay?: string;
  readonly chart?: string;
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
