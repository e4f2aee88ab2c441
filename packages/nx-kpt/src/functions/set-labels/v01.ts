import type { FieldSpec } from '../shared/field-specs.ts';
import { setEntries } from '../shared/set-entries.ts';

const SELECTOR = 'spec/selector/matchLabels';
const TEMPLATE = 'spec/template/metadata/labels';

const SCHEDULING = [
  ...['podAffinity', 'podAntiAffinity'].flatMap((affinity) => [
    `affinity/${affinity}/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm`,
    `affinity/${affinity}/requiredDuringSchedulingIgnoredDuringExecution`,
  ]),
  'topologySpreadConstraints',
].map((path) => `spec/template/spec/${path}/labelSelector/matchLabels`);

const specsOf = (
  type: Omit<FieldSpec, 'path'>,
  { always = [], ifPresent = [] }: { always?: string[]; ifPresent?: string[] },
): FieldSpec[] => [
  ...always.map((path) => ({ ...type, path, create: true })),
  ...ifPresent.map((path) => ({ ...type, path })),
];

/** The fields of kustomize's `commonLabels`. */
const LABEL_FIELDS = [
  specsOf({}, { always: ['metadata/labels'] }),
  specsOf({ version: 'v1', kind: 'Service' }, { always: ['spec/selector'] }),
  specsOf(
    { version: 'v1', kind: 'ReplicationController' },
    { always: ['spec/selector', TEMPLATE] },
  ),
  specsOf({ kind: 'Deployment' }, { always: [SELECTOR, TEMPLATE] }),
  specsOf({ group: 'apps', kind: 'Deployment' }, { ifPresent: SCHEDULING }),
  specsOf({ kind: 'ReplicaSet' }, { always: [SELECTOR, TEMPLATE] }),
  specsOf({ kind: 'DaemonSet' }, { always: [SELECTOR, TEMPLATE] }),
  specsOf(
    { group: 'apps', kind: 'StatefulSet' },
    {
      always: [SELECTOR, TEMPLATE, 'spec/volumeClaimTemplates[]/metadata/labels'],
      ifPresent: SCHEDULING,
    },
  ),
  specsOf({ group: 'batch', kind: 'Job' }, { always: [TEMPLATE], ifPresent: [SELECTOR] }),
  specsOf(
    { group: 'batch', kind: 'CronJob' },
    {
      always: ['spec/jobTemplate/metadata/labels', `spec/jobTemplate/${TEMPLATE}`],
      ifPresent: [`spec/jobTemplate/${SELECTOR}`],
    },
  ),
  specsOf({ group: 'policy', kind: 'PodDisruptionBudget' }, { ifPresent: [SELECTOR] }),
  specsOf(
    { group: 'networking.k8s.io', kind: 'NetworkPolicy' },
    {
      ifPresent: ['spec', 'spec/ingress/from', 'spec/egress/to'].map(
        (path) => `${path}/podSelector/matchLabels`,
      ),
    },
  ),
].flat();

export const setLabelsV01 = setEntries('Label', LABEL_FIELDS);
