import { parse } from 'yaml';
import { Validator } from '../validator.ts';

export const validator = await Validator.create();

export const object = (apiVersion, kind, fields = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'cart', ...metadata },
  ...(typeof fields === 'string' ? parse(fields) : fields),
});

export const deployment = ({ spec, pod, container } = {}) =>
  object('apps/v1', 'Deployment', {
    spec: {
      selector: { matchLabels: { app: 'cart' } },
      template: {
        metadata: { labels: { app: 'cart' } },
        spec: { containers: [{ name: 'cart', image: 'cart:1', ...container }], ...pod },
      },
      ...spec,
    },
  });

/** The CRD of `Widget` in example.com/v1, whose `spec` has this schema. */
export const widgetCrd = (spec, version = {}) =>
  object(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    {
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
            ...version,
          },
        ],
      },
    },
    { name: 'widgets.example.com' },
  );

export const widget = (spec) => object('example.com/v1', 'Widget', { spec });

export const autoscaler = (name) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', {
    spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name } },
  });

export function findingsIn(objects, minorVersion = 34) {
  const resources = [objects].flat().map((it, index) => ({ object: it, file: `${index}.yaml` }));
  return validator.check(resources, { minorVersion, context: [], folder: '.' });
}

export const describeFinding = ({ severity, message, remedy }) =>
  `${severity}: ${message}. ${remedy ?? ''}`.trim();

export const check = (objects, minorVersion?) =>
  findingsIn(objects, minorVersion).map(describeFinding);
