import { didYouMean } from '../../support/words.ts';
import { type Mapping, type Value, entriesOf, isMapping } from '../../yaml/value.ts';
import { type Fault, below, faultIf } from '../fault.ts';
import type { Format } from './formats.ts';
import { checkLimits } from './limits.ts';
import { type Schema, fieldSchema } from './schema.ts';

/** What sets the schemas of built-in kinds apart from those of CRDs. */
export interface Dialect {
  /** Follows a `$ref`. */
  resolve(schema: Schema): Schema;
  readonly formats: ReadonlyMap<string, Format>;
  /** Whether a field that the schema does not name is a fault. */
  readonly isClosed: boolean;
  /** Whether an empty string means the same as a missing field, as it does to a Go struct. */
  readonly ignoresEmptyText: boolean;
  /** What a schema cannot say about a value of the definition that `schema` refers to. */
  rules?(schema: Schema, value: Mapping): Fault[];
}

export function checkValue(value: Value, reference: Schema, dialect: Dialect): Fault[] {
  const schema = dialect.resolve(reference);
  if (value === null && schema.nullable) return [];
  const mismatch = checkType(value, schema);
  if (mismatch) return [mismatch];

  const format = dialect.formats.get(schema.format ?? '');
  const faults = [...checkLimits(value, schema, format), ...checkJunctors(value, schema, dialect)];
  if (Array.isArray(value)) {
    const { items = { 'x-kubernetes-preserve-unknown-fields': true } } = schema;
    return faults.concat(
      value.flatMap((item, index) => below([index], checkValue(item, items, dialect))),
    );
  }
  if (!isMapping(value)) return faults;
  return faults.concat(
    checkFields(value, schema, dialect),
    dialect.rules?.(reference, value) ?? [],
  );
}

const TYPES: Record<string, readonly [description: string, test: (value: Value) => boolean]> = {
  string: ['a string', (value) => typeof value === 'string'],
  integer: ['a whole number', Number.isInteger],
  number: ['a number', (value) => typeof value === 'number'],
  boolean: ['true or false', (value) => typeof value === 'boolean'],
  array: ['a list', Array.isArray],
  object: ['a mapping', isMapping],
};

function typesOf({ type, format, ...schema }: Schema): string[] {
  if (schema['x-kubernetes-int-or-string']) return ['integer', 'string'];
  if (type !== undefined) return Object.hasOwn(TYPES, type) ? [type] : [];
  return format === 'quantity' ? ['number', 'string'] : [];
}

function checkType(value: Value, schema: Schema): Fault | undefined {
  const types = typesOf(schema);
  if (types.length === 0 || types.some((type) => TYPES[type]?.[1](value))) return undefined;
  const wanted = types.map((type) => TYPES[type]?.[0]).join(' or ');
  const [found = 'null'] = Object.values(TYPES).find(([, test]) => test(value)) ?? [];
  const needsQuotes = types.includes('string') && typeof value !== 'object';
  return {
    path: [],
    reason: `must be ${wanted}, not ${typeof value === 'boolean' ? 'a boolean' : found}`,
    remedy: needsQuotes ? 'Put the value in quotes.' : undefined,
    about: 'type',
  };
}

const RESOURCE_FIELDS = ['apiVersion', 'kind', 'metadata'];

function checkFields(value: Mapping, schema: Schema, dialect: Dialect): Fault[] {
  const { properties = {}, required = [] } = schema;
  const takesAnyField =
    !dialect.isClosed ||
    schema.type !== 'object' ||
    schema['x-kubernetes-preserve-unknown-fields'] === true ||
    schema.additionalProperties === true;

  const faults = entriesOf(value).flatMap(([key, child]): Fault[] => {
    const name = String(key);
    if (schema['x-kubernetes-embedded-resource'] && RESOURCE_FIELDS.includes(name)) return [];
    const field = fieldSchema(schema, name);
    if (field) return child === null ? [] : below([name], checkValue(child, field, dialect));
    if (takesAnyField) return [];
    const remedy = didYouMean(name, Object.keys(properties)).trim();
    return [{ path: [name], reason: 'is not a known field', remedy, about: 'field' }];
  });
  const missing = required.filter((name) => !Object.hasOwn(value, name));
  return faults.concat(missing.map((name) => ({ path: [name], reason: 'is required' })));
}

function checkJunctors(value: Value, schema: Schema, dialect: Dialect): Fault[] {
  const { allOf, anyOf, oneOf, not } = schema;
  if (!(allOf ?? anyOf ?? oneOf ?? not)) return [];
  // A branch names only the fields that it has something to say about.
  const check = (branch: Schema): Fault[] =>
    checkValue(value, branch, { ...dialect, isClosed: false });
  const matches = (branches: Schema[]): number =>
    branches.filter((branch) => check(branch).length === 0).length;
  return [
    ...(allOf ?? []).flatMap(check),
    ...faultIf(
      !!anyOf?.length && matches(anyOf) === 0,
      [],
      'must take one of the forms in its CRD',
    ),
    ...faultIf(
      !!oneOf?.length && matches(oneOf) !== 1,
      [],
      'must take exactly one of the forms in its CRD',
    ),
    ...faultIf(!!not && matches([not]) === 1, [], 'takes a form that its CRD forbids'),
  ];
}
