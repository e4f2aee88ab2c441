import { kustomizeField, kustomizeFields } from '../../../package/kustomize-fields.ts';
import { type FieldPath, type Value, stringAt } from '../../../yaml/value.ts';

export interface Reference {
  /** A path from the kustomization's folder, a URL, or YAML that is written in place of a path. */
  readonly referent: string;
  /** `resources` are built into the output; `plugins` are configs that can name further files. */
  readonly role: 'resources' | 'plugins' | 'data';
  readonly path: FieldPath;
}

const GENERATOR_FIELDS = ['files.*', 'envs.*', 'env'];
const CHART_FIELDS = ['valuesFile', 'additionalValuesFiles.*'];

/** The fields that name files, where `*` is every item of a list. */
const KUSTOMIZATION_FIELDS: Record<Reference['role'], readonly string[]> = {
  resources: ['resources.*', 'bases.*', 'components.*'],
  plugins: ['generators.*', 'transformers.*', 'validators.*'],
  data: [
    'crds.*',
    'configurations.*',
    'openapi.path',
    'patches.*',
    'patches.*.path',
    'patchesStrategicMerge.*',
    'patchesJson6902.*.path',
    'replacements.*.path',
    'helmChartInflationGenerator.*.values',
    ...GENERATOR_FIELDS.map((field) => `configMapGenerator.*.${field}`),
    ...GENERATOR_FIELDS.map((field) => `secretGenerator.*.${field}`),
    ...CHART_FIELDS.map((field) => `helmCharts.*.${field}`),
  ],
};

const PLUGIN_FIELDS = [
  'path',
  'paths.*',
  'replacements.*.path',
  'targetFilePath',
  ...GENERATOR_FIELDS,
  ...CHART_FIELDS,
];

export function referencesOfKustomization(kustomization: Value): Reference[] {
  const roles = ['resources', 'plugins', 'data'] as const;
  return roles.flatMap((role) => referencesAt(kustomization, KUSTOMIZATION_FIELDS[role], role));
}

export function referencesOfPlugin(config: Value): Reference[] {
  const isBuiltIn = kustomizeField(config, 'apiVersion') === 'builtin';
  return isBuiltIn ? referencesAt(config, PLUGIN_FIELDS, 'data') : [];
}

/** Whether a referent is the YAML of a patch or a plugin's config, and not a path. */
export function isInline(referent: string): boolean {
  return /\n|^\s*[{[]/.test(referent);
}

function referencesAt(
  root: Value,
  fields: readonly string[],
  role: Reference['role'],
): Reference[] {
  return fields
    .flatMap((field) => kustomizeFields(root, field))
    .flatMap((path) => {
      const value = stringAt(root, ...path);
      if (!value) return [];
      // A generator's file can be given as key=path.
      const hasKey = String(path.at(-2)).toLowerCase() === 'files';
      return { referent: hasKey ? value.replace(/^[^=]*=/, '') : value, role, path };
    });
}
