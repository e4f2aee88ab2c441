import { triviaAt } from '../../yaml/trivia.ts';
import { configMap, object, ownConfig, run } from '../testing/run.ts';

const labels = configMap({ app: 'new', build: '007' });
const both = { app: 'new', build: '007' };
const local = object('v1', 'ConfigMap', 'local', {
  metadata: { annotations: { 'config.kubernetes.io/local-config': 'true' } },
});
const budget = object('policy/v1', 'PodDisruptionBudget', 'cart', {
  spec: { selector: { matchLabels: { app: 'old' } } },
});
const bare = object('apps/v1', 'Deployment', 'cart');

test('v0.1 labels local configs, fills optional selectors and makes templates', () => {
  const { objects } = run('set-labels:v0.1', labels, [local, budget, bare]);
  expect(objects[0].metadata.labels).toEqual(both);
  expect(objects[1].spec.selector.matchLabels).toEqual(both);
  expect(objects[2].spec.template).toEqual({ metadata: { labels: both } });
});

test('v0.2 does none of the three', () => {
  const { objects } = run('set-labels:v0.2', labels, [local, budget, bare]);
  expect(objects[0]).toEqual(local);
  expect(objects[1].spec.selector.matchLabels).toEqual({ app: 'new' });
  expect(objects[2].spec).toEqual({ selector: { matchLabels: both } });
});

test('v0.2 labels the job and the pods of a CronJob', () => {
  const cronJob = object('batch/v1', 'CronJob', 'sweep', {
    spec: { jobTemplate: { spec: { template: {} } } },
  });
  expect(run('set-labels:v0.2', labels, cronJob).objects[0].spec.jobTemplate).toEqual({
    metadata: { labels: both },
    spec: { template: { metadata: { labels: both } } },
  });
});

test('v0.1 takes more fields, by their new name or their old one but not both', () => {
  const specs = [{ kind: 'Widget', path: 'spec/pools[]/a\\/b', create: true }];
  const widget = object('example.com/v1', 'Widget', 'w', { spec: { pools: [{}] } });
  const config = (fields) => ownConfig('SetLabels', { labels: both, ...fields });
  for (const fields of [{ additionalLabelFields: specs }, { fieldSpecs: specs }])
    expect(run('set-labels:v0.1', config(fields), widget).objects[0].spec.pools).toEqual([
      { 'a/b': both },
    ]);
  expect(() =>
    run('set-labels:v0.1', config({ additionalLabelFields: specs, fieldSpecs: specs }), widget),
  ).toThrow('both fieldSpecs and additionalLabelFields');
});

test('no labels are an error in v0.1 and a warning in v0.2', () => {
  const empty = ownConfig('SetLabels', { labels: {} });
  expect(() => run('set-labels:v0.1', empty, bare)).toThrow('no labels');
  expect(run('set-labels:v0.2', empty, bare)).toMatchObject({
    objects: [bare],
    results: [{ severity: 'warning' }],
  });
});

describe.each(['set-labels:v0.1', 'set-labels:v0.2'])('%s', (image) => {
  test('keeps a value as it was written, as a string, and keeps the marker of a label', () => {
    const config = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {tag: 1.10}';
    const text =
      'apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\n  labels:\n    tag: 2 # kpt-set: ${tag}';
    const [{ metadata }] = run(image, config, text).objects;
    expect(metadata.labels).toEqual({ tag: '1.10' });
    expect(triviaAt(metadata.labels, 'tag').comment).toBe(' kpt-set: ${tag}');
  });

  test('refuses a missing or unusable config', () => {
    expect(() => run(image, undefined, bare)).toThrow('has no config');
    expect(() => run(image, ownConfig('SetImage'), bare)).toThrow('cannot use a SetImage');
    expect(() => run(image, ownConfig('SetLabels', { labels: [both] }), bare)).toThrow(
      'must map names',
    );
  });

  test('names the file of labels that are not a mapping, and does not overwrite them', () => {
    const wrong = object('v1', 'Pod', 'p', { metadata: { labels: ['a'] } });
    expect(() => run(image, labels, wrong)).toThrow(
      'app/resources.yaml:1: "labels" in Pod p is not a mapping',
    );
  });
});

test('after v0.2.0, setSelectorLabels: false leaves selectors alone', () => {
  const config = ownConfig('SetLabels', { labels: both, options: { setSelectorLabels: false } });
  const [deployment, disruptionBudget] = run('set-labels:v0.2.5', config, [bare, budget]).objects;
  expect(deployment).toEqual({ ...bare, metadata: { name: 'cart', labels: both } });
  expect(disruptionBudget.spec).toEqual(budget.spec);
  expect(run('set-labels:v0.2.0', config, bare).objects[0].spec.selector.matchLabels).toEqual(both);
});
