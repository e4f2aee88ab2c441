import { parse } from 'yaml';
import { manifest } from '../../testing/fixtures.ts';

export const OWNER = 'config.k8s.io/owning-inventory';

export const annotated = (name, namespace, annotations) =>
  manifest({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace, annotations } });

export const dependent = (name, namespace, reference) =>
  annotated(name, namespace, { 'config.kubernetes.io/depends-on': reference });

/** The CRD of `Widget` in a group. */
export const widgetCrd = (group) =>
  manifest({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: {
            openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
          },
        },
      ],
    },
  });

export const widget = (group, name, namespace, fields = {}) =>
  manifest({ apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name, namespace }, ...fields });

export const deployment = (name, namespace) =>
  manifest({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace },
    spec: {
      replicas: 2,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name, image: 'example.invalid/app:1' }] },
      },
    },
  });

export const secret = (name, stringData) =>
  manifest({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });

export const claim = (name) =>
  manifest({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });

export const resourceGroup = (name, namespace, id) =>
  manifest({
    apiVersion: 'kpt.dev/v1alpha1',
    kind: 'ResourceGroup',
    metadata: { name, namespace, labels: { 'cli-utils.sigs.k8s.io/inventory-id': id } },
  });

/** Joins the texts of objects into one file. */
export const all = (...texts) => texts.join('---\n');

/** An object of one of Kubernetes' own kinds. */
export const builtIn = (apiVersion, kind, name, fields = {}, metadata = {}) =>
  manifest({ apiVersion, kind, metadata: { name, ...metadata }, ...fields });

/** A workload of `apps/v1`, with further fields for its spec, its Pods and its one container. */
export const workload = (kind, name, { spec = {}, pod = {}, container = {} } = {}) =>
  builtIn('apps/v1', kind, name, {
    spec: {
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name, image: 'example.invalid/app:1', ...container }], ...pod },
      },
      ...spec,
    },
  });

export const job = (name, { spec = {}, pod = {}, image = 'example.invalid/job:1' } = {}) =>
  builtIn('batch/v1', 'Job', name, {
    spec: {
      template: { spec: { restartPolicy: 'Never', containers: [{ name, image }], ...pod } },
      ...spec,
    },
  });

export const annotate = (text, annotations) => {
  const object = parse(text);
  return manifest({ ...object, metadata: { ...object.metadata, annotations } });
};

export const migration = (name, parts?) =>
  annotate(job(name, parts), { 'nx-kpt.dev/wait': 'complete' });

export const after = (name, jobName) =>
  dependent(name, 'default', `batch/namespaces/default/Job/${jobName}`);

export const replaceable = (text) => annotate(text, { 'nx-kpt.dev/replace': 'true' });

export const hook = (text, events, weight = 0, policy?) =>
  annotate(text, {
    'nx-kpt.dev/hook': 'true',
    'helm.sh/hook': events,
    'helm.sh/hook-weight': String(weight),
    'helm.sh/hook-delete-policy': policy,
  });
