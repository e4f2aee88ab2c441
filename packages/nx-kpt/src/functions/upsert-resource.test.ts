import { object, run } from './testing/run.ts';

const map = (name, value, annotations) =>
  object('v1', 'ConfigMap', name, { metadata: { annotations }, data: { value } });
const upsert = (config) =>
  run('upsert-resource:v0.2', config, map('a', 'old')).objects.map(
    ({ metadata, data }) => `${metadata.name} ${data.value}`,
  );
const at = (path) => ({ 'config.kubernetes.io/target-path': path });

test('the items of a List replace what has their identity, or are added', () => {
  expect(
    upsert(object('v1', 'List', 'all', { items: [map('a', 'new'), map('b', 'new')] })),
  ).toEqual(['a new', 'b new']);
});

test('with a target path, only what is in that file is replaced', () => {
  expect(upsert(map('a', 'new', at('resources.yaml')))).toEqual(['a new']);
  expect(upsert(map('a', 'new', at('other.yaml')))).toEqual(['a old', 'a new']);
  expect(() => upsert(map('a', 'new', at('../other.yaml')))).toThrow('outside the package');
});
