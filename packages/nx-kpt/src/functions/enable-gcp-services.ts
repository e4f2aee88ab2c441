import { posix } from 'node:path';
import { type Resource, annotationOf } from '../kubernetes/object.ts';
import { textsOf } from '../yaml/trivia.ts';
import { listAt, mappingAt } from '../yaml/value.ts';
import type { KrmFunction } from './function.ts';
import { LOCAL_CONFIG, annotationsOf, invalidResource, newResource } from './shared/generated.ts';

const GROUP = 'blueprints.cloud.google.com';
const OWNER = `${GROUP}/ownerReference`;

/** Makes a Service for each entry of a ProjectServiceSet, in place of those that it made before. */
export const enableGcpServices: KrmFunction = {
  scope: 'set',
  run({ resources }) {
    const sets = resources.filter(
      ({ object }) =>
        object.apiVersion === `${GROUP}/v1alpha1` && object.kind === 'ProjectServiceSet',
    );
    const owners = new Set<string | undefined>(sets.map(ownerReferenceOf));
    const kept = resources.filter(({ object }) => !owners.has(annotationOf(object, OWNER)));
    return { resources: [...kept, ...sets.flatMap(servicesOf)] };
  },
};

function ownerReferenceOf({ object }: Resource): string {
  return `${GROUP}/${object.kind}/${object.metadata.name}`;
}

function servicesOf(set: Resource): Resource[] {
  const { object, file } = set;
  const { name, namespace } = object.metadata;
  const { projectID } = textsOf(mappingAt(object, 'spec'));
  const services = listAt(object, 'spec', 'services');
  if (services.length === 0)
    throw invalidResource(set, 'names no services.', 'List them under spec.services.');
  if (!/^(1|t|true)$/i.test(annotationsOf(object)[LOCAL_CONFIG] ?? ''))
    throw invalidResource(
      set,
      'is not marked as local config.',
      `Give it the annotation ${LOCAL_CONFIG}: "true".`,
    );

  return services.map((service) => {
    if (typeof service !== 'string' || service.split('.').length < 3)
      throw invalidResource(
        set,
        `has the invalid service ${JSON.stringify(service)}.`,
        'Give its full name, such as compute.googleapis.com.',
      );
    const annotations = { ...annotationsOf(object, LOCAL_CONFIG), [OWNER]: ownerReferenceOf(set) };
    return newResource(
      {
        apiVersion: 'serviceusage.cnrm.cloud.google.com/v1beta1',
        kind: 'Service',
        metadata: {
          name: `${name}-${service.slice(0, service.indexOf('.'))}`,
          ...(namespace && { namespace }),
          annotations,
        },
        spec: { resourceID: service, ...(projectID && { projectRef: { external: projectID } }) },
      },
      posix.dirname(file),
    );
  });
}
