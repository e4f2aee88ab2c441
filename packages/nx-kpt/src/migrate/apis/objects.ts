import { removalOf } from '../../kubernetes/removed-apis.ts';
import { remember } from '../../support/collections.ts';
import { clone } from '../../yaml/trivia.ts';
import { type Mapping, stringAt } from '../../yaml/value.ts';
import type { Context } from './conversion.ts';
import { convert, looksWhole, upgradeOf } from './convert.ts';
import { type Drafts, type Part, partsAt } from './drafts.ts';
import { dropSubjectVersions, isRoleBinding } from './kinds/rbac.ts';
import type { Migration, SourceObject } from './migration.ts';

/** Gives the objects in each file, read once, so that every step edits the same ones. */
export function objectReader(drafts: Drafts): (file: string) => SourceObject[] {
  const objects = new Map<string, SourceObject[]>();
  return (file) =>
    remember(objects, file, () =>
      drafts
        .open(file)
        .flatMap((document) => partsAt(document))
        .flatMap((part) => objectsIn(part)),
    );
}

function objectsIn(part: Part, list?: Mapping): SourceObject[] {
  const apiVersion = stringAt(part.value, 'apiVersion') ?? stringAt(list, 'apiVersion');
  const kind = stringAt(part.value, 'kind') ?? stringAt(list, 'kind')?.replace(/List$/, '');
  if (apiVersion === undefined || kind === undefined) return [];
  if (!kind.endsWith('List') || !Array.isArray(part.value.items)) {
    return [{ ...part, apiVersion, kind, list, original: clone(part.value) }];
  }
  const typed = kind === 'List' ? undefined : part.value;
  return partsAt(part, 'items').flatMap((item) => objectsIn(item, typed));
}

/** Converts an object if its API version is one that Kubernetes removes. */
export function convertObject(
  object: SourceObject,
  migration: Migration,
  kustomize: { isResource: boolean } & Pick<Context, 'selectorIsSupplied'>,
): void {
  const removal = removalOf(object.apiVersion, object.kind);
  if (!removal) {
    if (isRoleBinding(object) && dropSubjectVersions(object.value))
      migration.note(
        object,
        ['subjects'],
        'its subjects had an apiVersion, which has been removed.',
      );
    return;
  }
  const upgrade = upgradeOf(removal, migration.minorVersion);
  if (typeof upgrade === 'string') {
    migration.leave(object, ['apiVersion'], upgrade);
    return;
  }
  const isWhole = kustomize.isResource || looksWhole(object.value, upgrade);
  const refusal = convert(object.value, upgrade, {
    role: isWhole ? 'object' : 'patch',
    selectorIsSupplied: kustomize.selectorIsSupplied,
    note: (path, text) => migration.note(object, path, text),
  });
  if (refusal !== undefined) {
    migration.leave(object, ['apiVersion'], refusal);
    return;
  }
  object.upgrade = upgrade;
  if (object.list) object.list.apiVersion = upgrade.to;
  if (!isWhole) migration.note(object, [], 'it looks like a patch, so it has gained no defaults.');
}
