const isText = ({ value }) => typeof value === 'string' && value !== '';
const isField = ({ key }) => typeof key === 'string';
const isUnder = (name) => (field) => isText(field) && field.path.at(-2) === name;
const set = (make) => (field) => (field.parent[field.key] = make(field.value));

/** Kinds of mistake: which fields each can happen in, and how to make it there. */
export const MISTAKES = {
  'misspelt field': {
    fits: isField,
    make({ parent, key, value }) {
      delete parent[key];
      parent[key.slice(0, -1)] = value;
    },
  },
  'wrong type': {
    fits: () => true,
    make: set((value) => (typeof value === 'string' ? 7 : Array.isArray(value) ? {} : 'seven')),
  },
  'missing field': { fits: isField, make: ({ parent, key }) => delete parent[key] },
  'wrong case in a keyword': {
    fits: (field) => isText(field) && /^[A-Z][A-Za-z]+$/.test(field.value),
    make: set((value) => value.toLowerCase()),
  },
  'invalid name': {
    fits: (field) => isText(field) && field.key === 'name',
    make: set((value) => `${value}_X`),
  },
  'invalid label': { fits: isUnder('labels'), make: set((value) => `${value} (new)`) },
  'invalid quantity': {
    fits: (field) => isUnder('limits')(field) || isUnder('requests')(field),
    make: set((value) => `${parseInt(value)}MB`),
  },
  'selector that misses its template': {
    fits: (field) => isUnder('matchLabels')(field) && field.path.length === 4,
    make: set((value) => `${value}-2`),
  },
  'number out of range': {
    fits: ({ value }) => typeof value === 'number',
    make: set((value) => (value % 2 === 0 ? -1 : 70000)),
  },
  'stray text in any string': { fits: isText, make: set((value) => `${value} ?`) },
};

/** Without these, a document is no object at all, and `render` fails before `validate` starts. */
const HEADER = ['apiVersion', 'kind', 'metadata', 'metadata.name', 'metadata.namespace'];

/** The fields of an object that a mistake can be made in. */
export function fieldsFor(mistake, object) {
  const walk = (parent, above) =>
    (Array.isArray(parent) ? [...parent.entries()] : Object.entries(parent)).flatMap(
      ([key, value]) => {
        const field = { parent, key, value, path: [...above, key] };
        return [field, ...(value && typeof value === 'object' ? walk(value, field.path) : [])];
      },
    );
  return walk(object, [])
    .filter(MISTAKES[mistake].fits)
    .filter(({ path }) => mistake === 'invalid name' || !HEADER.includes(path.join('.')));
}
