import type { GeneratorCallback, Tree } from '@nx/devkit';
import { movePackage } from '../../../generate/move.ts';
import { editTree } from '../tree-files.ts';

export interface MoveOptions {
  readonly from: string;
  readonly to: string;
}

export default function generator(
  tree: Tree,
  { from, to }: MoveOptions,
): Promise<GeneratorCallback> {
  return editTree(tree, (files) => movePackage(files, from, to));
}
