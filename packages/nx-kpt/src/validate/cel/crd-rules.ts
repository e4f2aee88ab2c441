import { type Cel, withoutLiterals } from '../../cel/cel.ts';
import { isCiphertext } from '../../secrets/sops/document.ts';
import { lazy } from '../../support/collections.ts';
import {
  type FieldPath,
  type Value,
  entriesOf,
  formatPath,
  isCollection,
} from '../../yaml/value.ts';
import type { FieldDiagnostic } from '../field-error.ts';
import { type Schema, type ValidationRule, fieldSchema } from '../schema/schema.ts';
import { Evaluation, oneLine } from './expressions.ts';
import { lazyMap, typedValue, unavailable } from './values.ts';

const OLD_SELF = /(?<![\w.])oldSelf\b/;

/** Evaluates the `x-kubernetes-validations` of a CRD, as for an object that is being created. */
export function checkCrdRules(
  value: Value,
  schema: Schema,
  cel: Cel,
  path: FieldPath = [],
): FieldDiagnostic[] {
  if (value === null) return [];
  const self = isCiphertext(value)
    ? unavailable('an encrypted value')
    : lazy(() => typedValue(value, schema, cel));
  const own = (schema['x-kubernetes-validations'] ?? []).flatMap((rule) =>
    checkRule(rule, self, cel, path),
  );
  if (!isCollection(value)) return own;
  return own.concat(
    entriesOf(value).flatMap(([key, child]) => {
      const field = Array.isArray(value) ? schema.items : fieldSchema(schema, String(key));
      return field ? checkCrdRules(child, field, cel, [...path, key]) : [];
    }),
  );
}

function checkRule(
  validation: ValidationRule,
  self: () => unknown,
  cel: Cel,
  path: FieldPath,
): FieldDiagnostic[] {
  const { rule = '', fieldPath = '', optionalOldSelf } = validation;
  const subject = formatPath(path) || 'it';
  const unchecked = (reason: string): FieldDiagnostic[] => [
    {
      code: 'crd-rule-unchecked',
      severity: 'unchecked',
      path,
      message: `${subject} has a rule that is not evaluated, since ${reason}: ${oneLine(rule)}`,
    },
  ];
  if (!optionalOldSelf && OLD_SELF.test(withoutLiterals(rule)))
    return unchecked('it needs the live object');

  const variables = lazyMap([
    ['self', self],
    ['oldSelf', () => cel.none],
  ]);
  const evaluation = new Evaluation(cel, variables, false);
  const result = evaluation.test(rule);
  if (result === true) return [];
  const failed = (field: FieldPath, reason: string): FieldDiagnostic[] => {
    const message = `${formatPath(field) || 'it'} ${reason}`;
    return [{ code: 'crd-rule-failed', severity: 'error', path: field, message }];
  };
  if (result === false) {
    const message = evaluation.message(validation, `failed rule: ${oneLine(rule)}`);
    return failed([...path, ...parseFieldPath(fieldPath)], `breaks a rule of its CRD: ${message}`);
  }
  if (result.failure !== 'runtime') return unchecked(result.reason);
  const message = validation.message ?? oneLine(rule);
  return failed(path, `makes a rule of its CRD fail (${result.reason}): ${message}`);
}

/** `.a['b.c']` is `a`, then `b.c`. */
function parseFieldPath(text: string): string[] {
  return [...text.matchAll(/\.([^.[]+)|\['(.*?)'\]/g)].map(
    ([, name, quoted]) => name ?? quoted ?? '',
  );
}
