import { podSpecPathOf } from '../../kubernetes/pod-spec.ts';
import { valueAt } from '../../yaml/value.ts';
import { managedPath } from './field-set.ts';
import type { FieldRule } from './rule.ts';

const FIELDS = ['serviceAccountName', 'serviceAccount'];

/** The server fills each of these two fields from the other, so neither can go or change alone. */
export const mirroredAccount: FieldRule = ({ declared, live, isApplied }) => {
  const spec = podSpecPathOf(declared);
  if (!spec) return [];
  const wanted = FIELDS.map((field) => valueAt(declared, ...spec, field)).find(Boolean);
  const paths = FIELDS.map((field) => managedPath(...spec, field));
  const isChange = wanted !== valueAt(live, ...spec, 'serviceAccountName');
  const setsName = valueAt(declared, ...spec, 'serviceAccountName') !== undefined;
  return isChange && !setsName && paths.some(isApplied) ? paths : [];
};
