import type { KubeObject } from '../kubernetes/object.ts';
import { type Mapping, type Value } from '../yaml/value.ts';
import { type Fault, below } from './fault.ts';
import { ACCESS_RULES } from './rules/access.ts';
import { DATA_RULES } from './rules/data.ts';
import { DEFINITION_RULES } from './rules/definitions.ts';
import { METADATA_RULES } from './rules/metadata.ts';
import { NETWORKING_RULES } from './rules/networking.ts';
import { POD_RULES } from './rules/pods.ts';
import type { Rules } from './rules/rule.ts';
import { WORKLOAD_RULES } from './rules/workloads.ts';
import { definition } from './schema/built-in.ts';
import { type Dialect, checkValue } from './schema/check.ts';
import { withDefaults } from './schema/defaults.ts';
import { type Format, KUBERNETES_FORMATS, OPENAPI_FORMATS } from './schema/formats.ts';
import type { Schema } from './schema/schema.ts';

const RULES: Rules = {
  ...ACCESS_RULES,
  ...DATA_RULES,
  ...DEFINITION_RULES,
  ...METADATA_RULES,
  ...NETWORKING_RULES,
  ...POD_RULES,
  ...WORKLOAD_RULES,
};

const BUILT_IN: Dialect = {
  resolve: (schema) => (schema.$ref === undefined ? schema : definition(schema.$ref)),
  formats: new Map<string, Format>(Object.entries({ ...OPENAPI_FORMATS, ...KUBERNETES_FORMATS })),
  isClosed: true,
  ignoresEmptyText: true,
};

const CUSTOM: Dialect = {
  resolve: (schema) => schema,
  formats: new Map(Object.entries(OPENAPI_FORMATS)),
  isClosed: true,
  ignoresEmptyText: false,
};

export function checkBuiltIn(object: KubeObject, schema: Schema): Fault[] {
  return check(object, schema, builtInFor(object)).filter(countsWithoutStatus);
}

export function checkCustom(
  object: KubeObject,
  schema: Schema,
  { isClosed, ownsStatus }: { isClosed: boolean; ownsStatus: boolean },
): Fault[] {
  const root = { ...schema, 'x-kubernetes-embedded-resource': true };
  const faults = check(object, root, { ...CUSTOM, isClosed });
  return [...checkMetadata(object), ...(ownsStatus ? faults.filter(countsWithoutStatus) : faults)];
}

/** What can be checked in an object of any kind. */
export function checkMetadata(object: KubeObject): Fault[] {
  const faults = check(object.metadata, { $ref: 'meta.v1.ObjectMeta' }, builtInFor(object));
  return below(['metadata'], faults);
}

/** A CRD's schema without its blanks, unless a keyword in it has the wrong type. */
export function usableSchema(source: Mapping): Schema | undefined {
  const reference = { $ref: 'apiextensions.v1.JSONSchemaProps' };
  const schema = withDefaults(source, reference, BUILT_IN) as Mapping;
  const faults = checkValue(schema, reference, BUILT_IN);
  return faults.some(({ about }) => about === 'type') ? undefined : schema;
}

function builtInFor(object: KubeObject): Dialect {
  return { ...BUILT_IN, rules: ({ $ref = '' }, value) => RULES[$ref]?.(value, object) ?? [] };
}

function check(value: Value, schema: Schema, dialect: Dialect): Fault[] {
  return checkValue(withDefaults(value, schema, dialect), schema, dialect);
}

/** The server must be able to read a status, but then drops it unseen. */
function countsWithoutStatus({ path, about }: Fault): boolean {
  return path[0] !== 'status' || about === 'field' || about === 'type';
}
