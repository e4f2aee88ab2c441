import type { KubeObject, Resource } from '../../kubernetes/object.ts';
import { readConfig } from '../../package/function-config.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { type ResourceDiagnostic, locate } from '../../validate/locate.ts';
import { checkPublishedSchema } from '../../validate/published.ts';
import { KubernetesSchemas } from '../../validate/schema/built-in.ts';
import { textAt } from '../../yaml/trivia.ts';
import { mappingAt } from '../../yaml/value.ts';
import { externalFunction } from '../external/function.ts';
import { identityOf } from '../external/identity.ts';
import type { KrmFunction } from '../function.ts';

/** How the schemas in one version of an image differ from ours. */
export interface BundledSchemas {
  /** The minor version of Kubernetes whose schemas stand in for the image's. */
  readonly schemaVersion: number;
  /** `ours`: we have that schema too. `own`: only the image has it. `none`: the image lacks it. */
  schemaOf(object: KubeObject): 'ours' | 'own' | 'none';
  readonly knowsKptfile: boolean;
  /** The severity for an object with no schema, unless the config excuses it. */
  readonly missingSchema: 'error' | 'warning';
}

/** kubeval or kubeconform. Where the result depends on a schema that we lack, its container runs. */
export function schemaValidator(bundled: BundledSchemas): KrmFunction {
  const loadSchemas = (): KubernetesSchemas => new KubernetesSchemas(bundled.schemaVersion);
  return {
    scope: 'resource',
    skippedByGraph: true,

    async identity(call) {
      const { sources } = call.context;
      const config = readConfig(sources, sources.kptfile(call.directory), call.step);
      return optionsOf(config?.object).hasSchemaLocation ? identityOf(call) : '';
    },

    run(input, call) {
      const { hasSchemaLocation, skippedKinds, isStrict, ignoresMissing } = optionsOf(input.config);
      const checked = input.resources.filter(
        ({ object: { kind } }) =>
          !skippedKinds.includes(kind) && !(kind === 'Kptfile' && bundled.knowsKptfile),
      );
      if (hasSchemaLocation || checked.some(({ object }) => bundled.schemaOf(object) === 'own'))
        return externalFunction.run(input, call);

      const schemas = call.context.shared(loadSchemas);
      const found = checked.flatMap((resource) => {
        const { object } = resource;
        const errors =
          bundled.schemaOf(object) === 'ours'
            ? checkPublishedSchema(object, schemas, isStrict)
            : undefined;
        if (errors) return errors.map((error) => ({ ...error, resource }));
        return ignoresMissing ? [] : [noSchemaFor(resource, bundled.missingSchema)];
      });
      const diagnostics = locate(found, call.context.sources);
      const errors = diagnostics.filter(({ severity }) => severity === 'error');
      if (errors.length > 0) throw DiagnosticError.of(errors);
      const results = diagnostics.map(({ message, file = '', line }) => ({
        severity: 'warning' as const,
        message,
        at: { file, line },
      }));
      return { resources: input.resources, results };
    },
  };
}

interface Options {
  readonly hasSchemaLocation: boolean;
  readonly skippedKinds: readonly string[];
  readonly isStrict: boolean;
  readonly ignoresMissing: boolean;
}

/** kubeconform also reads its options from the top of a config of any kind. */
function optionsOf(config: KubeObject | undefined): Options {
  const text = (key: string): string =>
    textAt(config ?? {}, key) ?? textAt(mappingAt(config, 'data') ?? {}, key) ?? '';
  const flag = (key: string): boolean => /^(true|1)$/i.test(text(key));
  return {
    hasSchemaLocation: text('schema_location') + text('additional_schema_locations') !== '',
    skippedKinds: text('skip_kinds').split(','),
    isStrict: flag('strict'),
    ignoresMissing: flag('ignore_missing_schemas'),
  };
}

function noSchemaFor(resource: Resource, severity: 'error' | 'warning'): ResourceDiagnostic {
  const { apiVersion, kind } = resource.object;
  return {
    resource,
    severity,
    code: 'schema-missing',
    path: ['kind'],
    message: `the function has no schema for ${kind} in ${apiVersion}`,
    remedy: 'Add the kind to skip_kinds, or set ignore_missing_schemas, in its config.',
  };
}
