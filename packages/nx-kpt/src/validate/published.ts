import type { KubeObject } from '../kubernetes/object.ts';
import { Patterns } from '../support/patterns.ts';
import { checkAroundCiphertext, withoutSopsMetadata } from './encrypted.ts';
import { type FieldDiagnostic, diagnosticOf, isDecodingError } from './field-error.ts';
import type { KubernetesSchemas } from './schema/built-in.ts';
import { type Dialect, checkValue } from './schema/check.ts';
import { withDefaults } from './schema/defaults.ts';

/**
 * Checks what a JSON Schema made from Kubernetes' OpenAPI does: types, required fields and, where
 * `isStrict`, unknown fields. That is less than a server checks. A kind with no schema gives nothing.
 */
export function checkPublishedSchema(
  object: KubeObject,
  schemas: KubernetesSchemas,
  isStrict: boolean,
): FieldDiagnostic[] | undefined {
  const schema = schemas.find(object)?.schema;
  if (!schema) return undefined;
  const dialect: Dialect = {
    resolve: (reference) =>
      reference.$ref === undefined ? reference : schemas.published(reference.$ref),
    formats: new Map(),
    patterns: new Patterns(),
    isClosed: isStrict,
    ignoresEmptyText: false,
  };
  return checkAroundCiphertext(withoutSopsMetadata(object), (it) =>
    checkValue(withDefaults(it, schema, dialect), schema, dialect),
  )
    .filter((error) => isDecodingError(error) || error.code === 'missing-field')
    .map(diagnosticOf);
}
