import { createRequire } from 'node:module';
import { groupOf } from '../../kubernetes/object.ts';
import { lazy, remember } from '../../support/collections.ts';
import { CORRECTIONS } from './corrections.ts';
import type { Schema, SchemaData } from './schema.ts';

// Imported instead, it would have the compiler infer a type for every field in it.
const data = lazy(
  () => createRequire(import.meta.url)('./kubernetes.generated.json') as SchemaData,
);

/** The release of Kubernetes that the schemas come from. */
export function schemaRelease(): number {
  return data().release;
}

/** Each kind that this release serves by default, with the name of its definition. */
export const builtInKinds = lazy(() =>
  Object.entries(data().kinds).flatMap(([apiVersion, kinds]) =>
    Object.entries(kinds).map(([kind, $ref]) => ({
      apiVersion,
      group: groupOf(apiVersion),
      kind,
      schema: { $ref },
    })),
  ),
);

const corrected = new Map<string, Schema>();

/** A definition, such as `core.v1.Container`, as the server enforces it. */
export function definition(name: string): Schema {
  return remember(corrected, name, () => {
    const schema = data().definitions[name] ?? {};
    const { required = [], optional = [], fields = {} } = CORRECTIONS[name] ?? {};
    const properties = { ...schema.properties };
    for (const [key, field] of Object.entries(fields)) {
      properties[key] = { ...properties[key], ...field };
    }
    const published = (schema.required ?? []).filter((key) => !optional.includes(key));
    return { ...schema, properties, required: [...published, ...required] };
  });
}
