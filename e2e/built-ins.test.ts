import { execaSync } from 'execa';
import fc from 'fast-check';
import { configMap, object, ownConfig, run } from '../packages/nx-kpt/src/functions/testing/run.ts';
import { manifest } from '../testing/fixtures.ts';
import { describeWith } from '../testing/programs.ts';
import { Repository, parseObjects } from './support/workspace.ts';

const byName = (objects) => Object.fromEntries(objects.map((item) => [item.metadata.name, item]));

const maybe = (fields) => fc.record(fields, { requiredKeys: [] });
const some = (item) => fc.array(item, { minLength: 1, maxLength: 2 });
const labels = maybe({ app: fc.constant('old'), tier: fc.constant('web') });
const selector = maybe({ matchLabels: labels });
const term = maybe({ labelSelector: selector });
const affinity = maybe({
  preferredDuringSchedulingIgnoredDuringExecution: some(maybe({ podAffinityTerm: term })),
  requiredDuringSchedulingIgnoredDuringExecution: some(term),
});
const peers = some(maybe({ podSelector: selector }));
const template = maybe({
  metadata: maybe({ labels }),
  spec: maybe({
    affinity: maybe({ podAffinity: affinity, podAntiAffinity: affinity }),
    topologySpreadConstraints: some(term),
  }),
});
const spec = maybe({
  selector,
  template,
  podSelector: selector,
  jobTemplate: maybe({ spec: maybe({ selector, template }) }),
  volumeClaimTemplates: some(maybe({ metadata: maybe({ labels }) })),
  ingress: some(maybe({ from: peers })),
  egress: some(maybe({ to: peers })),
});
const type = fc.constantFrom(
  ...['Service', 'ReplicationController', 'Pod'].map((kind) => ['v1', kind]),
  ...['Deployment', 'ReplicaSet', 'DaemonSet', 'StatefulSet'].map((kind) => ['apps/v1', kind]),
  ...['Job', 'CronJob'].map((kind) => ['batch/v1', kind]),
  ...['Deployment', 'StatefulSet', 'Job'].map((kind) => ['example.com/v2', kind]),
  ['policy/v1', 'PodDisruptionBudget'],
  ['networking.k8s.io/v1', 'NetworkPolicy'],
);

describeWith(['kustomize'], 'the built-ins that wrap a filter of kustomize', () => {
  function kustomize(kustomization, objects) {
    const folder = new Repository({
      'kustomization.yaml': manifest({ resources: ['resources.yaml'], ...kustomization }),
      'resources.yaml': manifest(...objects),
    });
    return byName(parseObjects(execaSync('kustomize', ['build', folder.root]).stdout));
  }

  const generated = fc
    .sample(fc.tuple(type, spec), { seed: 3, numRuns: 300 })
    .map(([[apiVersion, kind], fields], index) =>
      object(apiVersion, kind, `object-${index}`, { spec: structuredClone(fields) }),
    );
  const entries = { app: 'new', build: '007' };

  test.each([
    ['set-labels:v0.1', 'commonLabels'],
    ['set-annotations:v0.1', 'commonAnnotations'],
  ])('%s changes generated objects as %s does', (image, field) => {
    const { objects } = run(image, configMap(entries), generated);
    expect(byName(objects)).toEqual(kustomize({ [field]: entries }, generated));
  });

  const input = [
    configMap({ count: '3', host: 'db.example.com', 'a.b/c': 'dotted' }, 'source'),
    ...['web', 'web-canary', 'api'].map((name, index) =>
      object('apps/v1', 'Deployment', name, {
        metadata: { namespace: index === 2 ? 'shop' : undefined, labels: { tier: name } },
        spec: {
          replicas: 1,
          path: 'a/b',
          containers: ['app', 'app-sidecar', 'proxy'].map((container) => ({
            name: container,
            image: `${container}:1`,
            args: ['-a', '-b'],
          })),
        },
      }),
    ),
  ];
  const host = { source: { name: 'source', fieldPath: 'data.host' } };
  const count = { source: { name: 'source', fieldPath: 'data.count' } };
  const create = { create: true };

  test.each([
    [count, { fieldPaths: ['spec.replicas', 'spec.path'] }],
    [count, { fieldPaths: ['spec.made.here'], options: create }],
    [host, { fieldPaths: ['spec.containers.[name=app].image'] }],
    [host, { fieldPaths: ['spec.containers.*.args.[=-b]'] }],
    [host, { fieldPaths: ['spec.containers.1.args.0'] }],
    [host, { fieldPaths: ['spec.containers.[name=new].env.0.value'], options: create }],
    [host, { fieldPaths: ['metadata.labels.[a.b/c]', 'spec.d\\.e'], options: create }],
    ...[-1, 1, 5].map((index) => [
      host,
      { fieldPaths: ['spec.path'], options: { delimiter: '/', index } },
    ]),
    [{ source: { name: 'source', fieldPath: 'data.[a.b/c]' } }, {}],
    [{ source: { ...host.source, options: { delimiter: '.', index: 1 } } }, {}],
    [
      { source: { name: 'api', fieldPath: 'spec.containers.[name=proxy]' } },
      { fieldPaths: ['spec.containers.0'] },
    ],
    [
      { source: { name: 'api', fieldPath: 'metadata.labels' } },
      { fieldPaths: ['spec.copy'], options: create },
    ],
    [{ sourceValue: 'fixed' }, {}],
    [host, { select: { name: 'web.*' } }],
    [host, { select: { group: 'apps', namespace: 'shop' } }],
    [host, { select: { labelSelector: 'tier in (api, web),tier!=web' } }],
    [host, { reject: [{ name: 'api' }, { labelSelector: 'tier=web' }] }],
  ])('apply-replacements copies %j to %j as kustomize does', (source, target) => {
    const replacements = [
      {
        ...source,
        targets: [{ select: { kind: 'Deployment' }, fieldPaths: ['spec.path'], ...target }],
      },
    ];
    const { objects } = run(
      'apply-replacements',
      ownConfig('ApplyReplacements', { replacements }),
      input,
    );
    expect(objects).not.toEqual(input);
    expect(byName(objects)).toEqual(kustomize({ replacements }, input));
  });
});
