import { DEPENDS_ON } from '../../kubernetes/needs.ts';
import { groupOf } from '../../kubernetes/object.ts';
import { REMOVALS, type Removal, removalOf } from '../../kubernetes/removed-apis.ts';
import { type Collection, entriesOf, stringAt } from '../../yaml/value.ts';
import { upgradeOf } from './convert.ts';
import { type Part, partsWithin } from './drafts.ts';
import type { Migration } from './migration.ts';

/** A removed API that a text seems to hold an object of, and the line that names its version. */
export function findInText(text: string): { removal: Removal; line: number } | undefined {
  for (const removal of REMOVALS) {
    const offset = text.indexOf(removal.apiVersion);
    if (offset < 0 || !new RegExp(`kind"?:\\s*["']?${removal.kind}\\b`).test(text)) continue;
    return { removal, line: text.slice(0, offset).split('\n').length };
  }
  return undefined;
}

/**
 * Updates an object's references to others, such as a scaleTargetRef. An object inside another is only
 * listed: there is no telling which form the controller that reads it expects.
 */
export function convertMentions(owner: Part<Collection>, migration: Migration): void {
  for (const part of partsWithin(owner)) {
    const leave = (field: string, { apiVersion, kind }: Removal): void =>
      migration.leave(
        owner,
        [...part.path.slice(owner.path.length), field],
        `it holds a ${kind} of ${apiVersion}.`,
      );

    // An Application's componentKinds are often written with the version in the group.
    for (const field of ['apiVersion', 'group']) {
      const removal = removalOf(
        stringAt(part.value, field) ?? '',
        stringAt(part.value, 'kind') ?? '',
      );
      if (!removal) continue;
      const upgrade = upgradeOf(removal, migration.minorVersion);
      if (part.value.metadata ?? part.value.spec) leave(field, removal);
      else if (typeof upgrade !== 'string') part.value[field] = upgrade.to;
    }
    for (const [field, text] of entriesOf(part.value)) {
      if (typeof text !== 'string') continue;
      if (field === DEPENDS_ON) part.value[field] = regroup(text, migration.minorVersion);
      const found = text.includes('\n') ? findInText(text) : undefined;
      if (found && !String(field).endsWith('/last-applied-configuration'))
        leave(String(field), found.removal);
    }
  }
}

function regroup(references: string, minorVersion: number): string {
  return references.replace(
    /(?<![^\s,])extensions(?=\/namespaces\/[^/]+\/(\w+))/g,
    (group, kind: string) => {
      const removal = removalOf('extensions/v1beta1', kind);
      const upgrade = removal && upgradeOf(removal, minorVersion);
      return typeof upgrade === 'object' ? groupOf(upgrade.to) : group;
    },
  );
}
