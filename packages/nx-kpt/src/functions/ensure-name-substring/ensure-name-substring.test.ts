import { configMap, object, ownConfig, run } from '../testing/run.ts';

const prepend = configMap({ prepend: 'dev-' });
const inNamespace = (namespace) => ({ metadata: { namespace } });
const rename = (objects, config = prepend, tag = 'v0.2') =>
  run(`ensure-name-substring:${tag}`, config, objects).objects;
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

test('adds the substring where it is missing, but not to a Namespace or a CRD', () => {
  const objects = [
    object('v1', 'Pod', 'a'),
    object('v1', 'Pod', 'my-dev-b'),
    object('v1', 'Namespace', 'c'),
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'd'),
  ];
  expect(namesOf(rename(objects))).toEqual(['dev-a', 'my-dev-b', 'c', 'd']);
});

test('appends, also to the fields that the config adds', () => {
  const config = ownConfig('EnsureNameSubstring', {
    substring: '-x',
    editMode: 'append',
    additionalNameFields: [{ kind: 'Widget', path: 'spec/id' }],
  });
  expect(
    rename(object('example.com/v1', 'Widget', 'w', { spec: { id: 'i' } }), config),
  ).toMatchObject([{ metadata: { name: 'w-x' }, spec: { id: 'i-x' } }]);
});

test('a reference follows only an object of its kind that it can reach', () => {
  const envFrom = (configMaps, secret) => [
    ...configMaps.map((name) => ({ configMapRef: { name } })),
    { secretRef: { name: secret } },
  ];
  const pod = object('v1', 'Pod', 'p', {
    ...inNamespace('a'),
    spec: { containers: [{ envFrom: envFrom(['near', 'far', 'absent'], 'near') }] },
  });
  const [{ spec }] = rename([
    pod,
    object('v1', 'ConfigMap', 'near', inNamespace('a')),
    object('v1', 'ConfigMap', 'far', inNamespace('b')),
  ]);
  expect(spec.containers[0].envFrom).toEqual(envFrom(['dev-near', 'far', 'absent'], 'near'));
});

test('a binding follows its subjects, and its role only if that has the right kind', () => {
  const rbac = 'rbac.authorization.k8s.io/v1';
  const subjects = ['b', 'c'].map((namespace) => ({
    kind: 'ServiceAccount',
    name: 'bot',
    namespace,
  }));
  const binding = object(rbac, 'RoleBinding', 'rb', {
    subjects,
    roleRef: { kind: 'ClusterRole', name: 'view' },
  });
  const [result] = rename([
    binding,
    object(rbac, 'Role', 'view'),
    object('v1', 'ServiceAccount', 'bot', inNamespace('b')),
  ]);
  expect(result).toMatchObject({
    subjects: [{ name: 'dev-bot' }, { name: 'bot' }],
    roleRef: { name: 'view' },
  });
});

test.each([
  ['v0.1', 'db'],
  ['v0.2', 'dev-db'],
])('in %s, depends-on names %s', (tag, name) => {
  const annotationsFor = (target) => ({
    'config.kubernetes.io/depends-on': `apps/namespaces/a/StatefulSet/${target}`,
  });
  const objects = [
    object('v1', 'Pod', 'p', { metadata: { annotations: annotationsFor('db') } }),
    object('apps/v1', 'StatefulSet', 'db', inNamespace('a')),
  ];
  expect(rename(objects, prepend, tag)[0].metadata.annotations).toEqual(annotationsFor(name));
});

test('only v0.2 renames its own config', () => {
  expect(['v0.1', 'v0.2'].flatMap((tag) => namesOf(rename(prepend, prepend, tag)))).toEqual([
    'function-input',
    'dev-function-input',
  ]);
});

test.each([{}, { prepend: '' }, { prefix: 'a' }, { prepend: 'a', append: 'b' }])(
  'refuses the config %j',
  (data) => {
    expect(() => rename([], configMap(data))).toThrow('needs one substring');
  },
);
