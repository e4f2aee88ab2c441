import type { GeneratorCallback, Tree } from '@nx/devkit';
import { removePackage } from '../../../generate/remove.ts';
import { readOptions } from '../settings.ts';
import { editTree } from '../tree-files.ts';

export default function generator(
  tree: Tree,
  { folder, force = false }: { folder: string; force?: boolean },
): Promise<GeneratorCallback> {
  const request = { package: folder, force, options: readOptions(tree) };
  return editTree(tree, (files) => removePackage(files, request));
}
