import type { KubeObject } from '../../kubernetes/object.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { textsOf } from '../../yaml/trivia.ts';
import { type Mapping, isCollection, isMapping, valueAt } from '../../yaml/value.ts';

export const CONFIG_API_VERSION = 'fn.kpt.dev/v1alpha1';

export function isConfigMap(config: KubeObject | undefined): boolean {
  return config?.apiVersion === 'v1' && config.kind === 'ConfigMap';
}

/** A config that is a ConfigMap, or of the function's own `kind` or one of its earlier names. */
export function requireConfig(
  config: KubeObject | undefined,
  kind: string,
  ...earlierKinds: string[]
): KubeObject {
  const isOwn =
    config?.apiVersion === CONFIG_API_VERSION && [kind, ...earlierKinds].includes(config.kind);
  if (config && (isOwn || isConfigMap(config))) return config;
  throw unusableConfig(config, `a ConfigMap, or a ${kind} of ${CONFIG_API_VERSION}`);
}

export function unusableConfig(config: KubeObject | undefined, wanted: string): DiagnosticError {
  const reason = config
    ? `the function cannot use a ${config.kind} of ${config.apiVersion} as its config.`
    : 'the function has no config.';
  return invalidConfig(reason, `Give it ${wanted}.`);
}

/** The `data` of a ConfigMap, or else the mapping `field` of the function's own kind, as text. */
export function entriesOfConfig(config: KubeObject, field: string): Record<string, string> {
  const key = isConfigMap(config) ? 'data' : field;
  const entries = config[key] ?? {};
  if (isMapping(entries) && !Object.values(entries).some(isCollection)) return textsOf(entries);
  throw invalidConfig(
    `${key} must map names to single values.`,
    'Write one "name: value" on each line, with no dashes.',
  );
}

/** A field of a config that is a list of mappings, if it is there at all. */
export function listOfConfig(parent: Mapping, key: string): Mapping[] {
  const list = valueAt(parent, key) ?? [];
  if (Array.isArray(list) && list.every(isMapping)) return list;
  throw invalidConfig(
    `${key} must be a list of mappings.`,
    'Start each of its entries with a dash.',
  );
}

export function invalidConfig(reason: string, remedy: string): DiagnosticError {
  return new DiagnosticError('function-config-invalid', reason, { remedy });
}
