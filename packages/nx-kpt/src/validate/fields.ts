import type { Cel } from '../cel/cel.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { Patterns } from '../support/patterns.ts';
import type { Mapping, Value } from '../yaml/value.ts';
import { checkAroundCiphertext } from './encrypted.ts';
import { type FieldError, below, isDecodingError } from './field-error.ts';
import { ACCESS_RULES } from './rules/access.ts';
import { DATA_RULES } from './rules/data.ts';
import { DEFINITION_RULES } from './rules/definitions.ts';
import { expressionRules } from './rules/expressions.ts';
import { METADATA_RULES } from './rules/metadata.ts';
import { NETWORKING_RULES } from './rules/networking.ts';
import { POD_RULES } from './rules/pods.ts';
import type { Rules } from './rules/rule.ts';
import { WORKLOAD_RULES } from './rules/workloads.ts';
import type { KubernetesSchemas } from './schema/built-in.ts';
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

export class FieldChecker {
  readonly schemas: KubernetesSchemas;
  readonly #builtIn: Dialect;
  readonly #custom: Dialect;
  readonly #rules: Rules;

  constructor(schemas: KubernetesSchemas, cel: Cel) {
    const patterns = new Patterns();
    this.#rules = { ...RULES, ...expressionRules(cel) };
    this.schemas = schemas;
    this.#builtIn = {
      resolve: (schema) => schemas.resolve(schema),
      formats: new Map<string, Format>(
        Object.entries({ ...OPENAPI_FORMATS, ...KUBERNETES_FORMATS }),
      ),
      patterns,
      isClosed: true,
      ignoresEmptyText: true,
    };
    this.#custom = {
      resolve: (schema) => schema,
      formats: new Map(Object.entries(OPENAPI_FORMATS)),
      patterns,
      isClosed: true,
      ignoresEmptyText: false,
    };
  }

  checkBuiltIn(object: KubeObject, schema: Schema): FieldError[] {
    const errors = checkAroundCiphertext(object, (it) => check(it, schema, this.#withRules(it)));
    return errors.filter(survivesDroppedStatus);
  }

  checkCustom(
    object: KubeObject,
    schema: Schema,
    { isClosed, ownsStatus }: { isClosed: boolean; ownsStatus: boolean },
  ): FieldError[] {
    const root = { ...schema, 'x-kubernetes-embedded-resource': true };
    const errors = checkAroundCiphertext(object, (it) =>
      check(it, root, { ...this.#custom, isClosed }),
    );
    return [
      ...this.checkMetadata(object),
      ...(ownsStatus ? errors.filter(survivesDroppedStatus) : errors),
    ];
  }

  /** What can be checked in an object of any kind. */
  checkMetadata(object: KubeObject): FieldError[] {
    return checkAroundCiphertext(object, (it) =>
      below(['metadata'], check(it.metadata, { $ref: 'meta.v1.ObjectMeta' }, this.#withRules(it))),
    );
  }

  /** An object without its null and empty fields, and with the defaults that its schema gives. */
  withDefaults(object: KubeObject, schema: Schema): KubeObject {
    const dialect = schema.$ref === undefined ? this.#custom : this.#builtIn;
    return withDefaults(object, schema, dialect) as KubeObject;
  }

  /** A CRD's schema without its null and empty keywords, or nothing if one has the wrong type. */
  usableSchema(source: Mapping): Schema | undefined {
    const reference = { $ref: 'apiextensions.v1.JSONSchemaProps' };
    const schema = withDefaults(source, reference, this.#builtIn) as Mapping;
    const errors = checkValue(schema, reference, this.#builtIn);
    return errors.some(({ code }) => code === 'wrong-type') ? undefined : schema;
  }

  #withRules(object: KubeObject): Dialect {
    return {
      ...this.#builtIn,
      rules: ({ $ref = '' }, value) =>
        this.#rules[$ref]?.(value, object, this.schemas.definition($ref)) ?? [],
    };
  }
}

function check(value: Value, schema: Schema, dialect: Dialect): FieldError[] {
  return checkValue(withDefaults(value, schema, dialect), schema, dialect);
}

/** The server decodes a manifest's `status`, and then drops it without validating it. */
function survivesDroppedStatus(error: FieldError): boolean {
  return error.path[0] !== 'status' || isDecodingError(error);
}
