import {
  type Value,
  ensureMapping,
  isMapping,
  listAt,
  stringAt,
  valueAt,
} from '../../../yaml/value.ts';
import type { Migration } from '../migration.ts';
import type { Kustomizations } from './kustomizations.ts';
import type { Layer } from './layers.ts';
import { selected } from './selection.ts';

const OLD_CRD = 'apiextensions.k8s.io/v1beta1';

/**
 * Copies `preserveUnknownFields` from a kustomization's patches into its v1beta1 CRDs, before they
 * are converted. In v1 the schema decides what is pruned, so a patch of that flag does nothing.
 */
export function inheritPruningFlag(
  { folder, scope, patches }: Layer,
  kustomize: Kustomizations,
  migration: Migration,
): void {
  for (const { bodies, target } of patches) {
    for (const body of bodies.filter(({ value }) => startsPruning(value))) {
      const selector = target?.value ?? body.value;
      for (const crd of isMapping(selector) ? selected(selector, scope) : []) {
        if (crd.apiVersion !== OLD_CRD || !migration.isInFolder(crd.file)) continue;
        if (valueAt(crd.original, 'spec', 'preserveUnknownFields') === false) continue;
        if (kustomize.isOnlyResourceOf(crd.file, folder)) {
          for (const object of [crd.value, crd.original]) {
            ensureMapping(object, 'spec').preserveUnknownFields = false;
          }
          continue;
        }
        const remedy = `take x-kubernetes-preserve-unknown-fields out of ${crd.file}`;
        migration.note(
          body,
          [],
          `this patch no longer has unknown fields pruned. For that, ${remedy}.`,
        );
      }
    }
  }
}

function startsPruning(patch: Value): boolean {
  return (
    valueAt(patch, 'spec', 'preserveUnknownFields') === false ||
    listAt(patch).some(
      (operation) =>
        stringAt(operation, 'path') === '/spec/preserveUnknownFields' &&
        valueAt(operation, 'value') === false,
    )
  );
}
