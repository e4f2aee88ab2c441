import type { Slot } from '../../../yaml/compare.ts';
import { listAt, put, valueAt } from '../../../yaml/value.ts';
import { movePath } from '../convert.ts';
import { type Part, partsAt, partsWithin } from '../drafts.ts';
import type { Migration } from '../migration.ts';
import { openEach, openReference } from './patches.ts';
import { type Scope, type Selection, retarget, select } from './selection.ts';

/** How each of kustomize's notations writes a path, given the steps of one. `*` is every item. */
const NOTATIONS = {
  variable: (steps: string[]) =>
    steps
      .join('.')
      .replace(/\.(\d+|\*)(?=\.|$)/g, '[$1]')
      .replace('[*]', '[0]'),
  source: (steps: string[]) => steps.join('.').replace('.*.', '.0.'),
  target: (steps: string[]) => steps.join('.'),
  fieldSpec: (steps: string[]) => steps.filter((step) => !/^(\*|0)$/.test(step)).join('/'),
};

type Notation = keyof typeof NOTATIONS;

/** Converts the vars, replacements and field specs of a kustomization, transformer or function. */
export function convertFieldReferences(
  holder: Part,
  folder: string,
  scope: Scope,
  migration: Migration,
): void {
  const { drafts } = migration;
  const follow = (selectors: Part[], notation: Notation, paths: Slot[]): void => {
    for (const selector of selectors) {
      const selection = select(selector, scope, migration);
      if (!selection) continue;
      retarget(selector, selection, scope, migration);
      for (const slot of paths) moveReference(slot, notation, selection);
    }
  };

  for (const variable of partsAt(holder, 'vars')) {
    const paths = partsAt(variable, 'fieldref').flatMap(({ value }) =>
      Object.keys(value).map((key): Slot => [value, key]),
    );
    follow(partsAt(variable, 'objref'), 'variable', paths);
  }

  const replacements = partsAt(holder, 'replacements').flatMap((entry) => [
    entry,
    ...openReference(entry, 'path', folder, drafts).flatMap((document) => partsAt(document)),
  ]);
  for (const replacement of replacements) {
    for (const source of partsAt(replacement, 'source')) {
      follow([source], 'source', [[source.value, 'fieldPath']]);
    }
    for (const target of partsAt(replacement, 'targets')) {
      const paths = listAt(target.value, 'fieldPaths');
      follow(
        partsAt(target, 'select'),
        'target',
        paths.map((_, index) => [paths, index]),
      );
      follow(partsAt(target, 'reject'), 'target', []);
    }
  }

  const specs = [holder, ...openEach(holder, 'configurations', folder, drafts)]
    .flatMap(partsWithin)
    .filter(
      ({ value }) => value.kind !== undefined && (value.path ?? value.fieldSpecs) !== undefined,
    );
  for (const spec of specs) follow([spec], 'fieldSpec', [[spec.value, 'path']]);
}

function moveReference(
  [parent, key]: Slot,
  notation: Notation,
  { upgrade, patched }: Selection,
): void {
  const text = valueAt(parent, key);
  if (typeof text !== 'string') return;
  const steps = notation === 'fieldSpec' ? text.split('/') : stepsOf(text);
  const path = steps.map(encodeURIComponent).join('/');
  const moved = movePath(path, upgrade);
  if (moved === path) return;

  // These refer to scalars, and an Ingress's port has become a mapping.
  const isNamed = typeof valueAt(patched?.original, ...steps) === 'string';
  const leaf = moved.endsWith('/service/port') ? [isNamed ? 'name' : 'number'] : [];
  put(parent, key, NOTATIONS[notation]([...moved.split('/').map(decodeURIComponent), ...leaf]));
}

/** `a[0].b` and `a.0.b` are the same steps; `[name=x.y]` is one. */
function stepsOf(path: string): string[] {
  return path.replace(/\[(\d+)\]/g, '.$1').match(/\[[^\]]*\]|[^.]+/g) ?? [];
}
