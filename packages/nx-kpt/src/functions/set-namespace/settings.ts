import type { KubeObject } from '../../kubernetes/object.ts';
import { DiagnosticError, attempt } from '../../support/diagnostic.ts';
import { textsOf } from '../../yaml/trivia.ts';
import { mappingAt } from '../../yaml/value.ts';
import type { PureFunction } from '../function.ts';
import { invalidConfig, isConfigMap, requireConfig } from '../shared/config.ts';

/** The ConfigMap that `kpt pkg init` writes to package-context.yaml. */
const PACKAGE_CONTEXT = 'kptfile.kpt.dev';

export interface Settings {
  readonly namespace: string;
  /** The only namespace to replace. */
  readonly matcher: string | undefined;
}

/** The settings of v0.3 and later, which can also name the namespace after the package. */
export function settingsOf(given: KubeObject | undefined): Settings {
  const config = requireConfig(given, 'SetNamespace');
  const { name, namespace, namespaceMatcher } = fieldsOf(config);
  const isContext = isConfigMap(config) && config.metadata.name === PACKAGE_CONTEXT;
  return {
    namespace: requireNamespace(namespace || (isContext ? name : undefined)),
    matcher: namespaceMatcher || undefined,
  };
}

export function fieldsOf(config: KubeObject): Record<string, string> {
  return textsOf(isConfigMap(config) ? mappingAt(config, 'data') : config);
}

export function requireNamespace(namespace: string | undefined): string {
  if (namespace) return namespace;
  throw invalidConfig('set-namespace has no namespace to set.', 'Set "namespace" in its config.');
}

/** Some versions report a failure as a result and succeed, having changed nothing. */
export function reportingFailure(builtIn: PureFunction): PureFunction {
  return {
    scope: builtIn.scope,
    run(input) {
      const output = attempt(() => builtIn.run(input));
      if (!(output instanceof DiagnosticError)) return output;
      const message = [output.reason, output.remedy].join(' ');
      return { resources: input.resources, results: [{ severity: 'error', message }] };
    },
  };
}
