import { readFileSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Schema, SchemaData } from '../../packages/nx-kpt/src/validate/schema/schema.ts';

interface Model {
  readonly attributeTypeMap: readonly {
    name: string;
    baseName: string;
    type: string;
    format: string;
  }[];
}

/** The `V1` of `V1Pod`, or the `CoreV1` of `CoreV1Event`. */
const MODEL_PREFIX = /^\w*?V\d/;

/** The request that creates an object in a stable API: its path's API version, and its model. */
const CREATION =
  /async create\w+\([^]*?localVarPath = '\/apis?\/((?:[\w.]+\/)?v\d)\/(?:namespaces\/\{namespace\}\/)?\w+'[^]*?serialize\(body, "(\w*V\d\w+)"/g;

/**
 * The schemas of a newer release than `base`, from the models of the official JavaScript client,
 * which are generated from that release's OpenAPI. They give fields, types and what is required.
 * They have no choices or list keys, so a field that `base` has keeps its schema.
 */
export async function readClient(folder: string, base: SchemaData): Promise<SchemaData> {
  const generated = resolve(folder, 'dist/gen');
  const read = (file: string): string => readFileSync(join(generated, file), 'utf8');
  const models = (await import(pathToFileURL(join(generated, 'models/all.js')).href)) as Record<
    string,
    Model | undefined
  >;
  const { kinds, definitions } = structuredClone(base);

  /** The name of each model's definition. */
  const names = new Map<string, string>();
  const pair = (model: string, name: string | undefined): void => {
    if (name === undefined || !models[model] || names.has(model)) return;
    names.set(model, name);
    for (const { baseName, type } of models[model].attributeTypeMap)
      pair(
        /\w*V\d\w+/.exec(type)?.[0] ?? '',
        referenceIn(definitions[name]?.properties?.[baseName]),
      );
  };

  const schemaOf = (type: string, format: string, prefix: string): Schema => {
    const [, item, value] = /^Array<(.+)>$|^\{ \[key: string\]: (.+); \}$/.exec(type) ?? [];
    if (item) return { type: 'array', items: schemaOf(item, format, prefix) };
    if (value) return { type: 'object', additionalProperties: schemaOf(value, format, prefix) };
    if (models[type]) {
      if (!names.has(type)) names.set(type, prefix + type.replace(MODEL_PREFIX, ''));
      return { $ref: names.get(type) };
    }
    if (type === 'number') return format.startsWith('int') ? { type: 'integer', format } : { type };
    // The client calls a quantity a string too, and a quantity may be written as a number.
    return type === 'boolean' ? { type } : {};
  };

  const creations = readdirSync(join(generated, 'apis'))
    .filter((file) => /V\dApi\.js$/.test(file))
    .flatMap((file) => read(`apis/${file}`).split(/(?=async create)/))
    .flatMap((method) => [...method.matchAll(CREATION)])
    .map(([, apiVersion = '', model = '']) => ({
      apiVersion,
      model,
      kind: model.replace(MODEL_PREFIX, ''),
    }));
  for (const { apiVersion, model, kind } of creations) pair(model, kinds[apiVersion]?.[kind]);
  for (const { apiVersion, model, kind } of creations) {
    const prefix = `${apiVersion.replace(/[./].*/, '')}.${apiVersion.slice(-2)}.`;
    (kinds[apiVersion] ??= {})[kind] ??= schemaOf(model, '', prefix).$ref ?? '';
  }

  // `schemaOf` adds to `names`, and the loop reaches what it adds.
  for (const [model, name] of names) {
    const old = definitions[name];
    const attributes = models[model]?.attributeTypeMap ?? [];
    const declaration = read(`models/${model}.d.ts`);
    const required = attributes
      .filter((attribute) => declaration.includes(`'${attribute.name}':`))
      .map(({ baseName }) => baseName);
    const properties = { ...old?.properties };
    for (const { baseName, type, format } of attributes)
      properties[baseName] ??= schemaOf(type, format, name.replace(/\w+$/, ''));
    definitions[name] = old
      ? { ...old, required: old.required?.filter((field) => required.includes(field)), properties }
      : { type: 'object', required, properties };
  }

  return {
    generated:
      'By tools/schemas, from the models of @kubernetes/client-node (Apache-2.0). Do not edit.',
    minorVersion: Number(/spec version: \D*1\.(\d+)/.exec(read('models/V1Pod.js'))?.[1]),
    kinds,
    definitions,
  };
}

function referenceIn(schema: Schema | boolean | undefined): string | undefined {
  if (typeof schema !== 'object') return undefined;
  return schema.$ref ?? referenceIn(schema.items ?? schema.additionalProperties);
}
