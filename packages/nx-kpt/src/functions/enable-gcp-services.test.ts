import { object, run } from './testing/run.ts';

const set = (services, annotations = { 'config.kubernetes.io/local-config': 'true' }) =>
  object('blueprints.cloud.google.com/v1alpha1', 'ProjectServiceSet', 'shop', {
    metadata: { annotations },
    spec: { services, projectID: 'p' },
  });
const servicesOf = (input) =>
  run('enable-gcp-services:v0.1', undefined, input).objects.filter(
    ({ kind }) => kind === 'Service',
  );

test('makes a Service for each entry, and removes those that it made before', () => {
  const before = servicesOf(set(['redis.googleapis.com']));
  expect(servicesOf([set(['dns.googleapis.com']), ...before])).toEqual([
    object('serviceusage.cnrm.cloud.google.com/v1beta1', 'Service', 'shop-dns', {
      metadata: {
        annotations: {
          'blueprints.cloud.google.com/ownerReference':
            'blueprints.cloud.google.com/ProjectServiceSet/shop',
        },
      },
      spec: { resourceID: 'dns.googleapis.com', projectRef: { external: 'p' } },
    }),
  ]);
});

test('refuses a set with no services, a short name, or no mark of local config', () => {
  expect(() => servicesOf(set([]))).toThrow('names no services');
  expect(() => servicesOf(set(['dns']))).toThrow('invalid service "dns"');
  expect(() => servicesOf(set(['dns.googleapis.com'], {}))).toThrow('not marked as local config');
});
