import { type KubeObject, groupOf, versionOf } from '../../kubernetes/object.ts';
import { textsOf } from '../../yaml/trivia.ts';
import { type Mapping, mappingAt } from '../../yaml/value.ts';
import { isKnownAsNamespaced } from '../set-namespace/scope.ts';
import { invalidConfig } from '../shared/config.ts';
import { compileRegex } from '../shared/regex.ts';

export type Filter = (object: KubeObject) => boolean;

const IDENTITY: Record<string, (object: KubeObject) => string> = {
  group: ({ apiVersion }) => groupOf(apiVersion),
  version: ({ apiVersion }) => versionOf(apiVersion),
  kind: ({ kind }) => kind,
  name: ({ metadata }) => metadata.name,
  namespace: (object) =>
    isKnownAsNamespaced(object) === false ? '' : object.metadata.namespace || 'default',
};

/** A test for each part of an identity that a selector gives. */
export function identityFilters(selector: Mapping, { asRegex = false } = {}): Filter[] {
  const given = textsOf(selector);
  return Object.entries(IDENTITY).flatMap(([part, partOf]): Filter[] => {
    const wanted = given[part];
    if (!wanted) return [];
    if (!asRegex || /^[\w-]+$/.test(wanted)) return [(object) => partOf(object) === wanted];
    const matches = compileRegex(`^(?:${wanted})$`);
    return [(object) => matches(partOf(object)) !== undefined];
  });
}

/** A test for each requirement in a selector's `labelSelector` and `annotationSelector`. */
export function metadataFilters(selector: Mapping): Filter[] {
  const { labelSelector = '', annotationSelector = '' } = textsOf(selector);
  const filters = (field: string, requirements: string): Filter[] =>
    (requirements.match(/(?:[^,(]|\([^)]*\)?)+/g) ?? []).map((requirement) => {
      const [key, accepts] = parseRequirement(requirement.trim());
      return (object) => {
        const entries = textsOf(mappingAt(object.metadata, field));
        return accepts(Object.hasOwn(entries, key) ? entries[key] : undefined);
      };
    });
  return [...filters('labels', labelSelector), ...filters('annotations', annotationSelector)];
}

function parseRequirement(text: string): [key: string, accepts: (value?: string) => boolean] {
  const [, not, lone] = /^(!?)\s*([\w./-]+)$/.exec(text) ?? [];
  if (lone !== undefined) return [lone, (value) => (value === undefined) === (not === '!')];

  const [, key, operator = '', operand = ''] =
    /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/.exec(text) ??
    /^([\w./-]+)\s+(in|notin)\s*\(([^()]*)\)$/.exec(text) ??
    [];
  if (key === undefined) {
    throw invalidConfig(
      `"${text}" is not a valid selector.`,
      'Write it as for kubectl: "tier=web", "tier in (web, api)" or "!tier".',
    );
  }
  const values = operand.split(',').map((value) => value.trim());
  const isNegated = operator === '!=' || operator === 'notin';
  return [key, (value) => (value !== undefined && values.includes(value)) !== isNegated];
}
