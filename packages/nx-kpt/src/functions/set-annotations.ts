import type { FieldSpec } from './shared/field-specs.ts';
import { setEntries } from './shared/set-entries.ts';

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

export const setAnnotations = setEntries('Annotation', ANNOTATION_FIELDS);
