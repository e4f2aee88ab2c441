import type { Cel } from '../../cel/cel.ts';
import {
  type KubeObject,
  type Resource,
  groupOf,
  isNamespace,
  versionOf,
} from '../../kubernetes/object.ts';
import { groupBy, lazy, remember } from '../../support/collections.ts';
import { formatLocation } from '../../support/diagnostic.ts';
import { listAt, mappingAt, stringAt, valueAt } from '../../yaml/value.ts';
import type { FieldDiagnostic } from '../field-error.ts';
import type { Kinds } from '../kinds.ts';
import { selects } from '../selectors.ts';
import { type Violation, evaluatePolicy } from './evaluate.ts';
import { type AdmissionRequest, allOf, matchResources } from './match.ts';
import { isBinding, isExempt, isPolicy, paramKindOf } from './policy.ts';

interface BoundPolicy {
  readonly policy: Resource;
  readonly binding: KubeObject;
}

/** The ValidatingAdmissionPolicies of a workspace, as a cluster that holds it would enforce them. */
export class Admission {
  readonly #kinds: Kinds;
  readonly #cel: Cel;
  readonly #bound: readonly BoundPolicy[];
  readonly #objectsByKind: () => Map<string, Resource[]>;
  readonly #admitted = new Map<KubeObject, KubeObject>();

  /** Where two policies or bindings have one name, the first counts. */
  constructor(resources: readonly Resource[], kinds: Kinds, cel: Cel) {
    const named = (test: (object: KubeObject) => boolean): Map<string, Resource[]> =>
      groupBy(
        resources.filter(({ object }) => test(object)),
        ({ object }) => object.metadata.name,
      );
    const policies = named(isPolicy);
    this.#bound = [...named(isBinding).values()].flatMap(([first]) => {
      const [policy] = policies.get(stringAt(first?.object, 'spec', 'policyName') ?? '') ?? [];
      return first && policy ? [{ policy, binding: first.object }] : [];
    });
    this.#objectsByKind = lazy(() => groupBy(resources, ({ object }) => object.kind));
    this.#kinds = kinds;
    this.#cel = cel;
  }

  /** An object is created once and updated by each later apply, so both operations are checked. */
  check(object: KubeObject): FieldDiagnostic[] {
    if (this.#bound.length === 0 || isExempt(object)) return [];
    const request = this.#creationOf(object);
    return this.#bound.flatMap((bound) => {
      const onCreate = this.#enforce(bound, request);
      return onCreate.length > 0
        ? onCreate
        : this.#enforce(bound, { ...request, operation: 'UPDATE' });
    });
  }

  #creationOf(source: KubeObject): AdmissionRequest {
    const object = this.#admit(source);
    const identity = this.#kinds.identityOf(object);
    const namespaceObject = this.#objectsOf('Namespace').find(
      (candidate) => isNamespace(candidate) && candidate.metadata.name === identity.namespace,
    );
    return {
      ...identity,
      operation: 'CREATE',
      version: versionOf(object.apiVersion),
      resource: this.#kinds.pluralOf(object),
      object,
      namespaceObject: namespaceObject && this.#admit(namespaceObject),
    };
  }

  #enforce(bound: BoundPolicy, request: AdmissionRequest): FieldDiagnostic[] {
    const { policy, binding } = bound;
    const constraints = mappingAt(policy.object, 'spec', 'matchConstraints');
    const match = allOf([
      listAt(constraints, 'resourceRules').length > 0 && matchResources(constraints, request),
      matchResources(valueAt(binding, 'spec', 'matchResources'), request),
    ]);
    if (match === false) return [];

    const params = this.#paramsOf(bound, request.namespace);
    const paramKind = paramKindOf(policy.object)?.kind ?? '';
    const violations =
      params.length === 0
        ? [lacking(`its ${paramKind} of parameters, which is not in the workspace`)]
        : params.flatMap((each) => evaluatePolicy(policy.object, request, each, this.#cel));
    // Report nothing for an object that passes, even if we cannot tell whether the policy applies.
    const reported =
      match === true || violations.length === 0 ? violations : [lacking(match.needs)];
    return reported.map((violation) => describe(violation, bound, request));
  }

  /** A policy with no parameters is evaluated once, with null. */
  #paramsOf({ policy, binding }: BoundPolicy, requestNamespace: string): (KubeObject | null)[] {
    const paramKind = paramKindOf(policy.object);
    const reference = mappingAt(binding, 'spec', 'paramRef');
    if (!paramKind || !reference) return [null];
    const name = stringAt(reference, 'name');
    const namespace = stringAt(reference, 'namespace') ?? requestNamespace;
    return this.#objectsOf(paramKind.kind)
      .filter(({ apiVersion }) => groupOf(apiVersion) === groupOf(paramKind.apiVersion))
      .filter((object) =>
        name ? object.metadata.name === name : selects(reference.selector, object),
      )
      .map((object) => this.#admit(object))
      .filter(({ metadata }) => (metadata.namespace ?? namespace) === namespace);
  }

  #objectsOf(kind: string): KubeObject[] {
    return (this.#objectsByKind().get(kind) ?? []).map(({ object }) => object);
  }

  #admit(object: KubeObject): KubeObject {
    return remember(this.#admitted, object, () => this.#kinds.withDefaults(object));
  }
}

function lacking(what: string): Violation {
  return { isUnchecked: true, message: `it needs ${what}`, path: [] };
}

function describe(
  { isUnchecked, message, path }: Violation,
  { policy, binding }: BoundPolicy,
  { operation }: AdmissionRequest,
): FieldDiagnostic {
  const name = `the policy ${policy.object.metadata.name} (${formatLocation(policy)})`;
  const isUpdate = operation === 'UPDATE';
  if (isUnchecked) {
    const text = `${name} is not evaluated${isUpdate ? ' for updates' : ''}, since ${message}`;
    return { code: 'policy-unchecked', severity: 'unchecked', path, message: text };
  }
  const actions = listAt(binding, 'spec', 'validationActions');
  const verb = actions.includes('Deny')
    ? 'denies'
    : actions.includes('Warn')
      ? 'warns of'
      : 'audits';
  return {
    code: 'policy-violated',
    severity: verb === 'denies' && !isUpdate ? 'error' : 'warning',
    path,
    message: `${name} ${verb} ${isUpdate ? 'an update of it' : 'it'}: ${message}`,
  };
}
