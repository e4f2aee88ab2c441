import type { Value } from '../../yaml/value.ts';

/** The part of OpenAPI that both Kubernetes' own kinds and CRDs are described in. */
export interface Schema {
  /** The name of a built-in definition, such as `core.v1.Container`. */
  $ref?: string;
  type?: string;
  format?: string;
  nullable?: boolean;
  default?: Value;
  enum?: Value[];

  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  minProperties?: number;
  maxProperties?: number;

  items?: Schema;
  minItems?: number;
  maxItems?: number;

  pattern?: string;
  minLength?: number;
  maxLength?: number;

  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  multipleOf?: number;

  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;

  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-embedded-resource'?: boolean;
  'x-kubernetes-list-type'?: string;
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-patch-strategy'?: string;
  'x-kubernetes-patch-merge-key'?: string;
  'x-kubernetes-validations'?: ValidationRule[];
}

/** A CEL rule in a CRD's schema. */
export interface ValidationRule {
  rule?: string;
  message?: string;
  messageExpression?: string;
  fieldPath?: string;
  optionalOldSelf?: boolean;
}

/** The contents of a file in versions/. */
export interface SchemaData {
  readonly generated: string;
  readonly minorVersion: number;
  /** The definition of each kind, by API version and kind. */
  readonly kinds: Record<string, Record<string, string>>;
  readonly definitions: Record<string, Schema>;
}

/** The schema of one of a mapping's fields, if it has one. */
export function fieldSchema(schema: Schema, key: string): Schema | undefined {
  const { properties = {}, additionalProperties } = schema;
  if (Object.hasOwn(properties, key)) return properties[key];
  return typeof additionalProperties === 'object' ? additionalProperties : undefined;
}
