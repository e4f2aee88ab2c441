import { manifest } from '../../../../../../testing/fixtures.ts';

export const setter = (name, value, schema = {}, fields = {}) => ({
  [`io.k8s.cli.setters.${name}`]: {
    ...schema,
    'x-k8s-cli': {
      setter: { name, [Array.isArray(value) ? 'listValues' : 'value']: value, ...fields },
    },
  },
});

/** `references` gives each marker of the pattern its definition, such as `setters.tag`. */
export const substitution = (name, pattern, references) => ({
  [`io.k8s.cli.substitutions.${name}`]: {
    'x-k8s-cli': {
      substitution: {
        name,
        pattern,
        values: Object.entries(references).map(([marker, key]) => ({
          marker,
          ref: `#/definitions/io.k8s.cli.${key}`,
        })),
      },
    },
  },
});

export const oldKptfile = (definitions = [], fields = {}) =>
  manifest({
    apiVersion: 'kpt.dev/v1alpha1',
    kind: 'Kptfile',
    metadata: { name: 'old' },
    ...fields,
    ...(definitions.length > 0 && { openAPI: { definitions: Object.assign({}, ...definitions) } }),
  });

export const mark = (name) => `# {"$kpt-set":"${name}"}`;

/** A custom resource whose `spec` has these lines. */
export const widget = (...lines) =>
  `apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: widget\nspec:\n${lines.map((line) => `  ${line}\n`).join('')}`;
