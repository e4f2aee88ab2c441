import { groupOf, versionOf } from '../../../kubernetes/object.ts';
import { REMOVALS, removalOf } from '../../../kubernetes/removed-apis.ts';
import { compilePattern } from '../../../support/patterns.ts';
import { type Mapping, stringAt } from '../../../yaml/value.ts';
import { type Upgrade, upgradeOf } from '../convert.ts';
import type { Part } from '../drafts.ts';
import type { Migration, SourceObject } from '../migration.ts';

/** The objects that a patch or a reference can apply to. */
export interface Scope {
  readonly objects: readonly SourceObject[];
  /** False where some are remote, or have not been pulled. */
  readonly isComplete: boolean;
}

export interface Selection {
  readonly upgrade: Upgrade;
  /** The object that it applies to, if this migration converted that object. */
  readonly patched?: SourceObject;
}

/**
 * Decides how a patch or a reference must change. It is converted when its objects are, wherever it
 * is. One inside the folder is also converted when its objects already have the new version.
 */
export function select(selector: Part, scope: Scope, migration: Migration): Selection | undefined {
  const { value } = selector;
  const matched = selected(value, scope);
  const patched = matched.find(({ upgrade }) => upgrade);
  if (patched?.upgrade) return { upgrade: patched.upgrade, patched };
  if (!migration.isInFolder(selector.file)) return undefined;

  const leave = (reason: string): Selection | undefined => {
    migration.leave(selector, [], reason);
    return undefined;
  };
  const removal = REMOVALS.find(
    (old) =>
      matches(value, old) &&
      !matches(value, { ...old, apiVersion: old.replacement?.apiVersion ?? '' }),
  );
  if (!removal || value.kind === undefined) return undefined;
  const upgrade = upgradeOf(removal, migration.minorVersion);
  if (typeof upgrade === 'string') return leave(upgrade);

  const behind = matched.find(({ apiVersion, kind }) => removalOf(apiVersion, kind));
  if (behind)
    return leave(
      `it must keep to its object, which ${behind.file} still has in ${behind.apiVersion}.`,
    );
  const hasMoved = scope.objects.some(
    ({ apiVersion, kind }) => kind === upgrade.kind && apiVersion === upgrade.to,
  );
  if (hasMoved || scope.isComplete) return { upgrade };
  return leave(
    `it is for ${upgrade.from} in a base that is remote or not pulled, which must change first.`,
  );
}

/** The objects that a selector picked before the migration. */
export function selected(selector: Mapping, scope: Scope): SourceObject[] {
  return candidates(selector, scope).filter((object) => matches(selector, object));
}

/** Gives a selector the new API version, if it would no longer match its objects. */
export function retarget(
  selector: Part,
  { upgrade }: Selection,
  scope: Scope,
  migration: Migration,
): void {
  const { value } = selector;
  if (matches(value, { apiVersion: upgrade.to, kind: upgrade.kind })) return;
  const before = selected(value, scope);
  if (value.apiVersion) value.apiVersion = upgrade.to;
  if (value.group) value.group = groupOf(upgrade.to);
  if (value.version) value.version = versionOf(upgrade.to);
  const after = candidates(value, scope).filter(({ kind, apiVersion, upgrade: moved }) =>
    matches(value, { kind, apiVersion: moved?.to ?? apiVersion }),
  );

  const isSame = before.length === after.length && before.every((it) => after.includes(it));
  if (isSame || before.length === 0) return;
  migration.note(
    selector,
    [],
    `in ${upgrade.to} it may select other objects than in ${upgrade.from}.`,
  );
}

function matches(
  selector: Mapping,
  { apiVersion, kind }: { apiVersion: string; kind: string },
): boolean {
  const actual = { apiVersion, kind, group: groupOf(apiVersion), version: versionOf(apiVersion) };
  return Object.entries(actual).every(([field, text]) =>
    fits(stringAt(selector, field) ?? '', text),
  );
}

/** The objects with the selector's kind and name, which a base may have given a prefix or suffix. */
function candidates(selector: Mapping, { objects }: Scope): readonly SourceObject[] {
  const wanted = stringAt(selector, 'metadata', 'name') ?? stringAt(selector, 'name') ?? '';
  const nameOf = ({ original }: SourceObject): string =>
    stringAt(original, 'metadata', 'name') ?? '';
  const ofKind = objects.filter((object) => matches({ kind: selector.kind }, object));
  const named = ofKind.filter((object) => fits(wanted, nameOf(object)));
  if (named.length > 0) return named;
  return /[*+]/.test(wanted) ? ofKind : ofKind.filter((object) => wanted.includes(nameOf(object)));
}

/** kustomize reads what a target asks for as a regular expression. */
function fits(wanted: string, text: string): boolean {
  if (wanted === '' || wanted === text) return true;
  return /[^\w./-]/.test(wanted) && compilePattern(wanted)?.matches(text) === true;
}
