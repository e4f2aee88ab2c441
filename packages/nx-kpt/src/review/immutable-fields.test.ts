import { changedImmutableFields } from './immutable-fields.ts';

test.each([
  [
    'apps/v1',
    'StatefulSet',
    { spec: { serviceName: 'a' } },
    { spec: { serviceName: 'b' } },
    ['spec.serviceName'],
  ],
  ['apps/v1', 'StatefulSet', { spec: { replicas: 1 } }, { spec: { replicas: 2 } }, []],
  ['example.com/v1', 'Deployment', { spec: { selector: 'a' } }, { spec: { selector: 'b' } }, []],
  ['v1', 'Secret', {}, { type: 'Opaque' }, []],
  ['v1', 'Secret', {}, { type: 'kubernetes.io/tls' }, ['type']],
  ['v1', 'ConfigMap', { data: { a: '1' } }, { immutable: true, data: { a: '2' } }, []],
  [
    'v1',
    'ConfigMap',
    { immutable: true, data: { a: '1' } },
    { data: { a: '2' } },
    ['immutable', 'data'],
  ],
])('%s %s, from %j to %j', (apiVersion, kind, before, after, fields) => {
  const object = (rest) => ({ apiVersion, kind, metadata: { name: 'one' }, ...rest });
  expect(changedImmutableFields(object(before), object(after))).toEqual(fields);
});
