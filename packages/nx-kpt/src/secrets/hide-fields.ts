import { clone } from '../yaml/trivia.ts';
import {
  type FieldPath,
  type Mapping,
  type Value,
  entriesOf,
  equal,
  isCollection,
  isMapping,
  put,
  valueAt,
} from '../yaml/value.ts';
import { secretFieldsOf } from './definition.ts';
import { readSecretFields } from './marked-fields.ts';
import { MASK } from './masker.ts';
import { encryptedFieldsOf, isEncrypted } from './sops/document.ts';

/**
 * Copies of two versions of an object, ready to be compared and printed. Their secret fields hold
 * masks, which differ exactly where the values do.
 */
export function hideSecretFields<
  Before extends Mapping | undefined,
  After extends Mapping | undefined,
>(before: Before, after: After): [Before, After] {
  const paths = [...secretPathsOf(before, after), ...secretPathsOf(after, before)];
  if (paths.length === 0) return [before, after];
  const hide = <T extends Mapping | undefined>(
    own: T,
    other: Value | undefined,
    label: string,
  ): T => {
    const copy = own && clone(own);
    for (const path of paths) {
      const [value, key] = [valueAt(own, ...path), path.at(-1)];
      const parent = valueAt(copy, ...path.slice(0, -1));
      if (value !== undefined && key !== undefined && isCollection(parent))
        put(parent, key, masked(value, valueAt(other, ...path), label));
    }
    // Drop sops' metadata, which changes with every edit and holds the whole encrypted file.
    if (isMapping(copy) && isEncrypted(copy)) delete copy.sops;
    return copy;
  };
  return [hide(before, after, 'before'), hide(after, before, 'after')];
}

function secretPathsOf(own: Mapping | undefined, other: Mapping | undefined): FieldPath[] {
  if (!own) return [];
  const encrypted = isEncrypted(own) && own.kind !== 'Secret' ? encryptedFieldsOf(own) : [];
  return [
    ...secretFieldsOf(own),
    ...(other ? readSecretFields(own, other) : []),
    ...encrypted.map(({ path }) => path),
  ];
}

function masked(value: Value, other: Value | undefined, label: string): Value {
  const maskOf = (own: Value, others: Value | undefined): string =>
    others === undefined || equal(own, others) ? MASK : `${MASK} (${label})`;
  if (!isMapping(value)) return maskOf(value, other);
  return Object.fromEntries(
    entriesOf(value).map(([key, child]) => [key, maskOf(child, valueAt(other, key))]),
  );
}
