import type { GeneratorCallback, Tree } from '@nx/devkit';
import { movePackage } from '../../../generate/move.ts';
import { editTree } from '../tree-files.ts';

export default function generator(
  tree: Tree,
  { from, to }: { from: string; to: string },
): Promise<GeneratorCallback> {
  return editTree(tree, (files) => movePackage(files, from, to));
}
