import { type Cel, type CelFailure, CelUnavailable, toCel } from '../../cel/cel.ts';
import type { KubeObject } from '../../kubernetes/object.ts';
import { secretFieldsOf } from '../../secrets/definition.ts';
import { lazy } from '../../support/collections.ts';
import { type FieldPath, type Mapping, mappingsAt, stringAt } from '../../yaml/value.ts';
import { type CelVariables, Evaluation, oneLine } from '../cel/expressions.ts';
import { lazyMap, unavailable, untypedValue } from '../cel/values.ts';
import type { AdmissionRequest } from './match.ts';

/** A validation that does not hold, or that could not be evaluated. */
export interface Violation {
  readonly isUnchecked: boolean;
  readonly message: string;
  readonly path: FieldPath;
}

/** Evaluates a policy's match conditions and validations, with one of its parameter objects. */
export function evaluatePolicy(
  policy: KubeObject,
  request: AdmissionRequest,
  params: KubeObject | null,
  cel: Cel,
): Violation[] {
  const holdsSecret = [request.object, params].some((it) => secretFieldsOf(it).length > 0);
  const evaluation = new Evaluation(cel, variablesOf(policy, request, params, cel), holdsSecret);
  const ignoresFailures = stringAt(policy, 'spec', 'failurePolicy') === 'Ignore';
  const failed = (expression: string, { failure, reason }: CelFailure): Violation[] => {
    const path = fieldReadBy(expression);
    if (failure !== 'runtime') return [{ isUnchecked: true, message: reason, path }];
    const message = `"${oneLine(expression)}" fails: ${reason}`;
    return ignoresFailures ? [] : [{ isUnchecked: false, message, path }];
  };

  const conditions = mappingsAt(policy, 'spec', 'matchConditions')
    .map(expressionOf)
    .map((expression) => ({ expression, result: evaluation.test(expression) }));
  if (conditions.some(({ result }) => result === false)) return [];
  const undecided = conditions.flatMap(({ expression, result }) =>
    typeof result === 'object' ? [failed(expression, result)] : [],
  );
  if (undecided.length > 0) {
    const violations = undecided.flat();
    // Report an unchecked condition before a failed one, since it may be false and skip the policy.
    const unchecked = violations.filter(({ isUnchecked }) => isUnchecked);
    return unchecked.length > 0 ? unchecked : violations;
  }

  return mappingsAt(policy, 'spec', 'validations').flatMap((validation) => {
    const expression = expressionOf(validation);
    const result = evaluation.test(expression);
    if (result === true) return [];
    if (result !== false) return failed(expression, result);
    const messages = {
      message: stringAt(validation, 'message'),
      messageExpression: stringAt(validation, 'messageExpression'),
    };
    const message = evaluation.message(messages, `failed expression: ${oneLine(expression)}`);
    return [{ isUnchecked: false, message, path: fieldReadBy(expression) }];
  });
}

function variablesOf(
  policy: KubeObject,
  request: AdmissionRequest,
  params: KubeObject | null,
  cel: Cel,
): CelVariables {
  const { operation, object, namespace, namespaceObject = null } = request;
  const isNamespaceMissing = namespace !== '' && !namespaceObject;
  const scope = (declared: readonly Mapping[]): CelVariables =>
    lazyMap([
      ...given,
      [
        'variables',
        lazy(() =>
          lazyMap(
            declared.map((variable, index) => [
              stringAt(variable, 'name') ?? '',
              values[index] as () => unknown,
            ]),
          ),
        ),
      ],
    ]);
  const given = Object.entries({
    object: lazy(() => untypedValue(object)),
    oldObject: operation === 'CREATE' ? () => null : unavailable('the live object'),
    params: lazy(() => untypedValue(params)),
    namespaceObject: isNamespaceMissing
      ? unavailable(`Namespace ${namespace}, which is not in the workspace`)
      : lazy(() => untypedValue(namespaceObject)),
    request: lazy(() => requestValue(request)),
  });
  // A variable sees only those before it, so none can depend on itself.
  const declared = mappingsAt(policy, 'spec', 'variables');
  const values = declared.map((variable, index) =>
    lazy(() => {
      const result = cel.evaluate(expressionOf(variable), scope(declared.slice(0, index)));
      if (result.failure) throw new CelUnavailable(result.reason, result.failure);
      return result.value;
    }),
  );
  return scope(declared);
}

function requestValue(request: AdmissionRequest): unknown {
  const { group, version, kind, resource, name, namespace, operation } = request;
  const known = Object.entries({
    name,
    ...(namespace !== '' && { namespace }),
    operation,
    kind: { group, version, kind },
    requestKind: { group, version, kind },
    resource: { group, version, resource },
    requestResource: { group, version, resource },
    dryRun: false,
  });
  return lazyMap([
    ...known.map(([key, value]) => [key, () => toCel(value)] as const),
    ['userInfo', unavailable('the user who applies')],
    ['options', unavailable("the request's options")],
  ]);
}

function expressionOf(item: Mapping): string {
  return stringAt(item, 'expression') ?? '';
}

/** The deepest field of the object that an expression names, which is the likeliest one to fix. */
function fieldReadBy(expression: string): FieldPath {
  const chains = expression.match(/(?<![\w.])object(\.\??\w+\b(?!\())+/g) ?? [];
  const paths = chains.map((chain) => chain.split(/\.\??/).slice(1));
  return paths.sort((left, right) => right.length - left.length)[0] ?? [];
}
