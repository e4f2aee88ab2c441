import {
  type KubeObject,
  type Resource,
  describeObject,
  isLocalConfig,
  isNamespace,
} from '../../kubernetes/object.ts';
import { groupBy, unique } from '../../support/collections.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { putString } from '../../values/assign.ts';
import type { Slot } from '../../yaml/compare.ts';
import { stringAt } from '../../yaml/value.ts';
import type { FunctionResult, PureFunction } from '../function.ts';
import { invalidConfig } from '../shared/config.ts';
import { moveDependency, referencesOf } from './references.ts';
import { isNamespaced, withoutLocalConfig } from './scope.ts';
import { reportingFailure, settingsOf } from './settings.ts';

/** Renames one namespace, and adds none. */
export const setNamespaceV03: PureFunction = reportingFailure({
  scope: 'set',
  run({ resources, config }) {
    const { namespace, matcher } = settingsOf(config);
    const objects = withoutLocalConfig(resources);
    const old = oldNamespaceOf(objects, matcher);
    replace(objects, namespace, (value) => value === old);
    return { resources };
  },
});

/** The first two versions of v0.4 change the same fields as v0.3, but replace every namespace. */
export const setNamespaceV040: PureFunction = {
  scope: 'set',
  run({ resources, config }) {
    const { namespace } = settingsOf(config);
    replace(withoutLocalConfig(resources), namespace, (value) => value !== namespace);
    return { resources, results: duplicatesIn(resources) };
  },
};

function slotsOf(object: KubeObject): Slot[] {
  const own: Slot[] = isNamespaced(object) ? [[object.metadata, 'namespace']] : [];
  return [...referencesOf(object), ...own];
}

function replace(
  objects: readonly KubeObject[],
  namespace: string,
  isOld: (value: string) => boolean,
): void {
  const replaced = new Set<string>();
  for (const slot of objects.flatMap(slotsOf)) {
    const value = stringAt(...slot) ?? '';
    if (!isOld(value)) continue;
    replaced.add(value);
    putString(slot, namespace);
  }
  const visited = objects.filter((object) => slotsOf(object).length > 0);
  // These versions take "v1" for the core group, and so never update a dependency on a core object.
  const known = new Set(
    visited.map(({ apiVersion, kind, metadata }) =>
      [apiVersion.split('/')[0], kind, metadata.name].join('/'),
    ),
  );
  for (const object of visited) {
    moveDependency(
      object,
      namespace,
      (old) => replaced.has(old.namespace) && known.has([old.group, old.kind, old.name].join('/')),
    );
  }
}

/** The namespace to replace: the matcher, or else the only Namespace object, or else the only one in use. */
function oldNamespaceOf(objects: readonly KubeObject[], matcher: string | undefined): string {
  const declared = objects.filter(isNamespace).map(({ metadata }) => metadata.name);
  if (matcher !== undefined && declared.length > 0) {
    throw invalidConfig(
      'namespaceMatcher cannot be used where there is a Namespace object.',
      'Remove it, or use v0.4.',
    );
  }
  const inUse = unique(objects.flatMap(slotsOf).flatMap((slot) => stringAt(...slot) || []));
  const candidates = declared.length > 0 ? declared : inUse;
  const old = matcher ?? (candidates.length === 1 ? candidates[0] : undefined);
  if (old !== undefined) return old;
  throw new DiagnosticError(
    'namespace-ambiguous',
    `there must be one namespace to replace, not: ${candidates.join(', ') || 'none'}.`,
    { remedy: 'Set namespaceMatcher, or use v0.4.' },
  );
}

function duplicatesIn(resources: readonly Resource[]): FunctionResult[] {
  const groups = groupBy(
    resources.filter(({ object }) => !isLocalConfig(object)),
    ({ object }) => `${object.apiVersion} ${describeObject(object)}`,
  );
  return [...groups.values()]
    .flatMap((group) => group.slice(1))
    .map(({ object, file, line }) => ({
      severity: 'error',
      message: `${describeObject(object)} is now declared twice.`,
      at: { file, line },
    }));
}
