import type { KrmFunction } from './function.ts';
import { entriesOfConfig, invalidConfig, requireConfig } from './shared/config.ts';
import { type FieldSpec, additionalSpecs, fieldsNamedBy } from './shared/field-specs.ts';
import { putEntries } from './shared/fields.ts';

const TEMPLATE = 'spec/template/metadata/annotations';

const ANNOTATION_FIELDS: FieldSpec[] = [
  { path: 'metadata/annotations' },
  { version: 'v1', kind: 'ReplicationController', path: TEMPLATE },
  ...['Deployment', 'ReplicaSet', 'DaemonSet', 'StatefulSet'].map((kind) => ({
    kind,
    path: TEMPLATE,
  })),
  { group: 'batch', kind: 'Job', path: TEMPLATE },
  { group: 'batch', kind: 'CronJob', path: 'spec/jobTemplate/metadata/annotations' },
  { group: 'batch', kind: 'CronJob', path: `spec/jobTemplate/${TEMPLATE}` },
].map((spec) => ({ ...spec, create: true }));

export const setAnnotations: KrmFunction = {
  scope: 'resource',
  run({ resources, config: given }) {
    const config = requireConfig(given, 'SetAnnotations', 'SetAnnotationConfig');
    const specs = [...additionalSpecs(config, 'additionalAnnotationFields'), ...ANNOTATION_FIELDS];
    const annotations = entriesOfConfig(config, 'annotations');
    if (Object.keys(annotations).length === 0) {
      throw invalidConfig(
        'set-annotations has no annotations to set.',
        'Add one, or remove the function.',
      );
    }
    for (const resource of resources)
      for (const slot of fieldsNamedBy(specs, resource)) putEntries(resource, slot, annotations);
    return { resources };
  },
};
