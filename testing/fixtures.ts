import { stringify } from 'yaml';

export const SETTERS_STEP = {
  image: 'gcr.io/kpt-fn/apply-setters:v0.2.0',
  configPath: 'setters.yaml',
};

const LOCAL = { 'config.kubernetes.io/local-config': 'true' };

/** Joins objects into the text of one file. */
export const manifest = (...objects) =>
  objects
    .map((object) => stringify(object, { compat: 'yaml-1.1', aliasDuplicateObjects: false }))
    .join('---\n');

export const kptfile = (name, { annotations, mutators, validators, ...rest } = {}) =>
  manifest({
    apiVersion: 'kpt.dev/v1',
    kind: 'Kptfile',
    metadata: { name, annotations: { ...LOCAL, ...annotations } },
    pipeline: (mutators ?? validators) && { mutators, validators },
    ...rest,
  });

export const setters = (data) =>
  manifest({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'setters', annotations: LOCAL },
    data,
  });

export const configMap = (name, namespace, data = { key: 'value' }) =>
  manifest({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, data });

export const namespace = (name) =>
  manifest({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

/** The files of a package at `folder`. With `values`, it has a setters file and apply-setters. */
export function kptPackage(folder, files = {}, { values, mutators = [], ...fields } = {}) {
  const steps = values ? [SETTERS_STEP, ...mutators] : mutators;
  const all = {
    Kptfile: kptfile(folder.split('/').at(-1), {
      mutators: steps.length > 0 ? steps : undefined,
      ...fields,
    }),
    ...(values && { 'setters.yaml': setters(values) }),
    ...files,
  };
  return Object.fromEntries(Object.entries(all).map(([file, text]) => [`${folder}/${file}`, text]));
}
