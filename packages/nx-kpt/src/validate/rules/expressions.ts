import type { Cel } from '../../cel/cel.ts';
import { stringAt } from '../../yaml/value.ts';
import { errorIf } from '../field-error.ts';
import type { Rule, Rules } from './rule.ts';

/** The server refuses a CRD or a policy with an expression that does not parse. */
export function expressionRules(cel: Cel): Rules {
  const parses =
    (...fields: string[]): Rule =>
    (value) =>
      fields.flatMap((field) => {
        const { failure, reason = '' } = cel.check(stringAt(value, field) ?? 'true') ?? {};
        return errorIf(failure === 'syntax', [field], `is not valid CEL: ${reason}`);
      });
  return {
    'admissionregistration.v1.MatchCondition': parses('expression'),
    'admissionregistration.v1.Validation': parses('expression', 'messageExpression'),
    'admissionregistration.v1.Variable': parses('expression'),
    'apiextensions.v1.ValidationRule': parses('rule', 'messageExpression'),
  };
}
