import { configMap, object, ownConfig, run } from '../testing/run.ts';

const source = configMap({ count: '3', host: 'db.example.com' }, 'source');
const target = object('v1', 'Service', 'target', { spec: { port: 80, text: 'a' } });
const from = (fieldPath, options) => ({ kind: 'ConfigMap', fieldPath, options });
const into = (fieldPaths, options) => [{ select: { kind: 'Service' }, fieldPaths, options }];
const replace = (version, replacement, input = [source, target]) =>
  run(
    `apply-replacements:${version}`,
    ownConfig('ApplyReplacements', { replacements: [replacement] }),
    input,
  ).objects;

test('a field keeps its type', () => {
  const [, { spec }] = replace('v0.1.1', {
    source: from('data.count'),
    targets: into(['spec.port', 'spec.text']),
  });
  expect(spec).toEqual({ port: 3, text: '3' });
});

test('a missing target field is skipped by the early releases, and an error in the later ones', () => {
  const replacement = { source: from('data.count'), targets: into(['spec.nowhere']) };
  expect(replace('v0.1.1', replacement)).toEqual([source, target]);
  expect(() => replace('latest', replacement)).toThrow('Service target has no field spec.nowhere');
});

test.each([
  [{ targets: [] }, 'must have one source'],
  [{ source: from('data.count') }, 'has no targets'],
  [{ source: { kind: 'Secret' }, targets: [] }, 'selects nothing'],
  [{ source: { version: 'v1' }, targets: [] }, 'selects ConfigMap source, Service target'],
  [{ source: from('data.nowhere'), targets: [] }, 'finds nothing at data.nowhere'],
  [{ source: from('data.host', { delimiter: '.', index: 3 }), targets: [] }, 'finds no part 3'],
  [{ source: from('data.host'), targets: [{}] }, 'no "select"'],
  [{ source: from('data.host'), targets: into(['spec'], { delimiter: '.' }) }, 'can be split'],
  [
    { source: from('data.host'), targets: [{ select: { labelSelector: 'a in b' } }] },
    'not a valid selector',
  ],
])('the replacement %j is refused', (replacement, message) => {
  expect(() => replace('latest', replacement)).toThrow(message);
});

test('a ConfigMap is refused as the config', () => {
  expect(() => run('apply-replacements', source, [])).toThrow('Give it an ApplyReplacements');
});
