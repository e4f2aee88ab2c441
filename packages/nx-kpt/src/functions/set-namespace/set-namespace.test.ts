import { configMap, object, ownConfig, run } from '../testing/run.ts';

const DEPENDS_ON = 'config.kubernetes.io/depends-on';
const RBAC = 'rbac.authorization.k8s.io/v1';
const to = (more) => configMap({ namespace: 'new', ...more });
const inside = (namespace, apiVersion, kind, name, annotations) =>
  object(apiVersion, kind, name, { metadata: { namespace, annotations } });
const namespacesOf = (...args) => run(...args).objects.map(({ metadata }) => metadata.namespace);

const unplaced = [
  object('v1', 'Service', 'known'),
  object('example.com/v1', 'Widget', 'custom'),
  object(RBAC, 'ClusterRole', 'cluster'),
  inside('old', 'example.com/v1', 'Widget', 'placed'),
  inside('old', 'v1', 'ConfigMap', 'local', { 'config.kubernetes.io/local-config': 'true' }),
];

test.each([
  ['v0.1', ['new', 'new', undefined, 'new', 'new']],
  ['v0.2', ['new', 'new', undefined, 'new', 'new']],
  ['v0.3', [undefined, undefined, undefined, 'new', 'old']],
  ['v0.4.1', ['new', undefined, undefined, 'new', 'old']],
  ['v0.4.5', ['new', undefined, undefined, 'new', 'old']],
])('%s has its own idea of what has a namespace', (version, expected) => {
  expect(namespacesOf(`set-namespace:${version}`, to(), unplaced)).toEqual(expected);
});

test.each([
  ['v0.1', 'RoleBinding', ['new', 'old', 'old']],
  ['v0.2', 'RoleBinding', ['new', 'new', 'old']],
  ['v0.3', 'RoleBinding', ['new', 'new', 'new']],
  ['v0.4.1', 'RoleBinding', ['new', 'new', 'new']],
  ['v0.4.5', 'RoleBinding', ['old', 'old', 'old']],
  ['v0.4.5', 'ClusterRoleBinding', ['new', 'new', 'new']],
])('%s moves these subjects of a %s', (version, kind, expected) => {
  const subjects = ['default', 'ours', 'theirs'].map((name) => ({
    kind: 'ServiceAccount',
    name,
    namespace: 'old',
  }));
  const input = [
    object(RBAC, kind, 'binding', { subjects: [...subjects, { kind: 'Group', name: 'staff' }] }),
    inside('old', 'v1', 'ServiceAccount', 'ours'),
  ];
  const [binding] = run(`set-namespace:${version}`, to(), input).objects;
  expect(binding.subjects.map(({ namespace }) => namespace)).toEqual([...expected, undefined]);
});

describe.each(['v0.1', 'v0.3', 'v0.4.1', 'latest'])('%s', (version) => {
  const crd = (spec) =>
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'c', { spec });
  const api = (spec) => object('apiregistration.k8s.io/v1', 'APIService', 'a', { spec });
  const pointingAt = (namespace) => [
    object('v1', 'Namespace', namespace),
    crd({ conversion: { webhook: { clientConfig: { service: { name: 's', namespace } } } } }),
    api({ service: { name: 's', namespace } }),
    crd({ group: 'example.com' }),
    api({ group: 'example.com' }),
  ];

  test('renames the Namespace and follows services, making up none', () => {
    expect(run(`set-namespace:${version}`, to(), pointingAt('old')).objects).toEqual(
      pointingAt('new'),
    );
  });
});

test.each(['v0.3', 'v0.4.1', 'latest'])('%s follows a dependency that it moves', (version) => {
  const needing = (name) =>
    inside('old', 'apps/v1', 'Deployment', `needs-${name}`, {
      [DEPENDS_ON]: `apps/namespaces/old/StatefulSet/${name}`,
    });
  const input = [
    needing('db'),
    needing('elsewhere'),
    inside('old', 'apps/v1', 'StatefulSet', 'db'),
  ];
  const { objects } = run(`set-namespace:${version}`, to(), input);
  expect(objects.map(({ metadata }) => metadata.annotations?.[DEPENDS_ON])).toEqual([
    'apps/namespaces/new/StatefulSet/db',
    'apps/namespaces/old/StatefulSet/elsewhere',
    undefined,
  ]);
});

const mixed = [
  inside('a', 'v1', 'Service', 'one', {
    'internal.kpt.dev/upstream-identifier': '|Service|up|one',
  }),
  inside('b', 'v1', 'Service', 'two', { 'internal.kpt.dev/upstream-identifier': '|Service|b|two' }),
];

test.each([
  ['v0.3', 'a', ['new', 'b']],
  ['v0.4.1', 'a', ['new', 'new']],
  ['latest', 'b', ['a', 'new']],
  ['latest', 'up', ['new', 'b']],
])('%s with the matcher %s', (version, namespaceMatcher, expected) => {
  expect(namespacesOf(`set-namespace:${version}`, to({ namespaceMatcher }), mixed)).toEqual(
    expected,
  );
});

test.each(['v0.3', 'unstable'])('%s reports mixed namespaces, and changes nothing', (version) => {
  expect(run(`set-namespace:${version}`, to(), mixed)).toMatchObject({
    objects: mixed,
    results: [{ severity: 'error', message: expect.stringContaining('namespaceMatcher') }],
  });
});

test('v0.4.1 reports the objects that it made into one', () => {
  const twins = ['a', 'b'].map((namespace) => inside(namespace, 'v1', 'Service', 'twin'));
  expect(run('set-namespace:v0.4.1', to(), twins).results).toMatchObject([
    { severity: 'error', message: 'Service new/twin is now declared twice.' },
  ]);
});

test("the namespace comes from a ConfigMap, a SetNamespace or the package's context", () => {
  const configs = [
    to(),
    ownConfig('SetNamespace', { namespace: 'new' }),
    configMap({ name: 'new' }, 'kptfile.kpt.dev'),
  ];
  for (const config of configs)
    expect(namespacesOf('set-namespace', config, mixed)).toEqual(['new', 'new']);
  expect(() => run('set-namespace', configMap({ name: 'new' }), mixed)).toThrow(
    'no namespace to set',
  );
});
