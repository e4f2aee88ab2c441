import { versionOf } from '../../kubernetes/object.ts';
import { Dict, type Pair } from '../../starlark/index.ts';
import { KubernetesSchemas } from '../../validate/schema/built-in.ts';
import type { Schema } from '../../validate/schema/schema.ts';
import type { Mapping } from '../../yaml/value.ts';
import type { FunctionContext } from '../function.ts';
import { toStarlark } from './data.ts';

/** Our schemas leave the Go package out of a definition's name. These groups are not in `io.k8s.api`. */
const PACKAGES = new Map([
  ['meta', 'io.k8s.apimachinery.pkg.apis'],
  ['apiextensions', 'io.k8s.apiextensions-apiserver.pkg.apis'],
  ['apiregistration', 'io.k8s.kube-aggregator.pkg.apis'],
]);

/** `ctx.open_api`. The schemas are read when a script first looks at it. */
export class OpenApi extends Dict {
  readonly #context: FunctionContext;

  constructor(context: FunctionContext) {
    super();
    this.#context = context;
  }

  protected override initialPairs(): Pair[] {
    return [['definitions', toStarlark(this.#context.shared(readDefinitions))]];
  }
}

function fullNameOf(name: string): string {
  return `${PACKAGES.get(name.slice(0, name.indexOf('.'))) ?? 'io.k8s.api'}.${name}`;
}

/** The built-in kinds and the definitions that they refer to, in the form of OpenAPI 2. */
function readDefinitions(): Mapping {
  const schemas = new KubernetesSchemas();
  const names = new Set(schemas.kinds.flatMap(({ schema }) => schema.$ref ?? []));
  const followReference = (key: string, value: Schema | string): Schema | string => {
    if (key !== '$ref' || typeof value !== 'string') return value;
    names.add(value);
    return `#/definitions/${fullNameOf(value)}`;
  };

  const definitions: Mapping = {};
  for (const name of names) {
    const kinds = schemas.kinds
      .filter(({ schema }) => schema.$ref === name)
      .map(({ group, kind, apiVersion }) => ({ group, kind, version: versionOf(apiVersion) }));
    const definition = {
      ...schemas.definition(name),
      'x-kubernetes-group-version-kind': kinds.length > 0 ? kinds : undefined,
    };
    definitions[fullNameOf(name)] = JSON.parse(
      JSON.stringify(definition, followReference),
    ) as Mapping;
  }
  return definitions;
}
