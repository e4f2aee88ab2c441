import { type Part, partsAt } from '../drafts.ts';
import type { Migration, SourceObject } from '../migration.ts';
import { convertFieldReferences } from './field-references.ts';
import type { Kustomizations } from './kustomizations.ts';
import { type Patch, convertPatch, openEach, patchesOf } from './patches.ts';
import type { Scope } from './selection.ts';

/** What one kustomization does to the objects below it. */
export interface Layer {
  readonly folder: string;
  readonly scope: Scope;
  /** The kustomization itself, and the configs of its built-in transformers. */
  readonly holders: readonly Part[];
  readonly patches: readonly Patch[];
  /** The files of its configs and patches. A patch can look like an object, but is not one. */
  readonly files: readonly string[];
}

/** The layers that are in the folder, or that build on something in it. */
export function layersOver(
  kustomize: Kustomizations,
  objectsIn: (file: string) => SourceObject[],
  migration: Migration,
): Layer[] {
  const { drafts } = migration;
  return kustomize.all.flatMap((kustomization) => {
    const { folder } = kustomization;
    const { files, isComplete } = kustomize.scopeOf(kustomization);
    const transformers = openEach(kustomization, 'transformers', folder, drafts)
      .flatMap((document) => partsAt(document))
      .filter(({ value }) => value.apiVersion === 'builtin');
    const holders = [kustomization, ...transformers];
    const patches = holders.flatMap((holder) => patchesOf(holder, folder, drafts));
    const ownFiles = [...holders, ...patches.flatMap(({ bodies }) => bodies)].map((it) => it.file);
    if (![...ownFiles, ...files].some((path) => migration.isInFolder(path))) return [];

    const scope = { objects: files.flatMap(objectsIn), isComplete };
    return { folder, scope, holders, patches, files: ownFiles };
  });
}

export function convertLayer(
  { folder, scope, holders, patches }: Layer,
  kustomize: Kustomizations,
  migration: Migration,
): void {
  for (const patch of patches) convertPatch(patch, scope, kustomize, migration);
  for (const holder of holders) convertFieldReferences(holder, folder, scope, migration);
}
