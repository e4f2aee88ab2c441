import { posix } from 'node:path';
import type { Resource } from '../../kubernetes/object.ts';
import type { Location } from '../../support/diagnostic.ts';
import { textsOf } from '../../yaml/trivia.ts';
import { type Mapping, type Value, mappingAt, mappingsAt, stringAt } from '../../yaml/value.ts';
import type { FunctionResult } from '../function.ts';

/** The `results` of a ResourceList, each located at the input resource that it is about. */
export function readResults(
  list: Value | undefined,
  resources: readonly Resource[],
): FunctionResult[] {
  // Functions built before the protocol's v1 put them under `items`.
  return [...mappingsAt(list, 'results'), ...mappingsAt(list, 'results', 'items')].map((result) => {
    const { message = '', severity } = textsOf(result);
    const field = stringAt(result, 'field', 'path');
    return {
      severity: severity === 'error' || severity === 'warning' ? severity : 'info',
      message: field ? `${field}: ${message}` : message,
      at: locate(result, resources),
    };
  });
}

function locate(result: Mapping, resources: readonly Resource[]): Location | undefined {
  const reference = mappingAt(result, 'resourceRef');
  const { kind, name, namespace } = textsOf({ ...reference, ...mappingAt(reference, 'metadata') });
  const { path, index } = textsOf(mappingAt(result, 'file'));
  if (!name && !path) return undefined;

  const matches = resources.filter(
    ({ file, object }) =>
      (!path || `/${file}`.endsWith(posix.join('/', path))) &&
      (!kind || object.kind === kind) &&
      (!name || object.metadata.name === name) &&
      (!namespace || object.metadata.namespace === namespace),
  );
  const resource = matches[name ? 0 : Number(index ?? 0)];
  return resource && { file: resource.file, line: resource.line };
}
