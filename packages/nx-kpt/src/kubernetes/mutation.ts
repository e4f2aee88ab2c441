import { DiagnosticError, attemptOr } from '../support/diagnostic.ts';
import { readYaml } from '../yaml/read.ts';
import { type Value, stringAt } from '../yaml/value.ts';
import { type Identity, type Resource, annotationOf, describeObject, groupOf } from './object.ts';
import { isClusterScoped } from './scope.ts';

export const APPLY_TIME_MUTATION = 'config.kubernetes.io/apply-time-mutation';

/** Copies a field of another live object into an object, just before that is applied. */
export interface Substitution {
  readonly source: Identity & { readonly apiVersion?: string };
  readonly sourcePath: string;
  readonly targetPath: string;
  /** The text to replace in the target field. Without one, the whole field is replaced. */
  readonly token?: string;
}

export function substitutionsOf(resource: Resource): Substitution[] {
  const text = annotationOf(resource.object, APPLY_TIME_MUTATION);
  if (text === undefined) return [];
  const items = attemptOr(null, () => readYaml(text, APPLY_TIME_MUTATION)[0]?.value ?? []);
  if (!Array.isArray(items)) throw invalidMutation(resource, 'it is not a list in YAML');
  return items.map((item) => parseSubstitution(item, resource));
}

export function invalidMutation(resource: Resource, reason: string): DiagnosticError {
  return new DiagnosticError(
    'mutation-invalid',
    `${APPLY_TIME_MUTATION} of ${describeObject(resource.object)} is invalid: ${reason}.`,
    {
      at: resource,
      remedy:
        'Each item has sourceRef (kind, name, and optionally group and namespace), sourcePath, targetPath and optionally token. A path such as $.spec.ports[0].port picks one field that exists.',
    },
  );
}

function parseSubstitution(item: Value, resource: Resource): Substitution {
  const required = (...path: string[]): string => {
    const value = stringAt(item, ...path);
    if (!value) throw invalidMutation(resource, `an item has no ${path.join('.')}`);
    return value;
  };
  const apiVersion = stringAt(item, 'sourceRef', 'apiVersion');
  const group = stringAt(item, 'sourceRef', 'group') || groupOf(apiVersion ?? '');
  const [kind, name] = [required('sourceRef', 'kind'), required('sourceRef', 'name')];
  const written = stringAt(item, 'sourceRef', 'namespace') ?? resource.object.metadata.namespace;
  const namespace = isClusterScoped({ group, kind }) ? '' : (written ?? '');
  return {
    source: { group, kind, namespace, name, apiVersion },
    sourcePath: required('sourcePath'),
    targetPath: required('targetPath'),
    token: stringAt(item, 'token') || undefined,
  };
}
