import {
  configMap,
  kptPackage,
  manifest,
  namespace,
  setters,
} from '../../../../../testing/fixtures.ts';
import { Repository } from '../../../../../testing/repository.ts';
import { formatDiagnostic } from '../../support/diagnostic.ts';
import { inferProjects } from './projects.ts';

async function infer(files, options) {
  const folders = Object.keys(files)
    .filter((file) => file.endsWith('/Kptfile'))
    .map((file) => file.slice(0, -'/Kptfile'.length));
  const projects = await inferProjects(new Repository(files).root, folders.sort(), options);
  return Object.fromEntries(
    projects.map((project) => [
      project.root,
      {
        ...project,
        ...project.metadata.kpt,
        problem: project.metadata.kpt.problems?.map(formatDiagnostic).join(),
      },
    ]),
  );
}

const edgesOf = async (...args) =>
  Object.values(await infer(...args)).flatMap(({ root, dependencies }) =>
    dependencies.map((target) => `${root} > ${target}`),
  );

const crd = manifest({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: { group: 'example.com', names: { kind: 'Widget' } },
});
const widget = manifest({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' } });
const inNamespace =
  'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map\n  namespace: none # kpt-set: ${namespace}\n';

test('edges come from Namespaces after setters, CRDs, depends-on, the annotation and the hierarchy', async () => {
  const annotations = { 'config.kubernetes.io/depends-on': '/namespaces/shop/ConfigMap/map' };
  const files = {
    ...kptPackage('annotated', {}, { annotations: { 'nx-kpt.dev/depends-on': 'crds, ../spaces' } }),
    ...kptPackage('crds', { 'crd.yaml': crd }),
    ...kptPackage('late', {
      'a.yaml': manifest({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'a', annotations },
      }),
    }),
    ...kptPackage('shop', {}, { values: { namespace: 'shop' } }),
    ...kptPackage('shop/cart', { 'map.yaml': inNamespace, 'widget.yaml': widget }),
    ...kptPackage('spaces', { 'shop.yaml': namespace('shop') }),
  };
  expect(await edgesOf(files)).toEqual([
    'annotated > crds',
    'annotated > spaces',
    'late > shop/cart',
    'shop/cart > spaces',
    'shop/cart > crds',
    'shop/cart > shop',
  ]);
  expect((await infer(files))['shop/cart'].validationProviders).toEqual(['crds']);
});

test.each([
  [
    'an anchor in the body',
    'data:\n  space: &space shop\nmetadata:\n  name: map\n  namespace: *space\n',
  ],
  [
    'CRLF and blank lines',
    'data:\r\n  a: |\r\n    x\r\n\r\n    y\r\n# c\r\n  b: c\r\nmetadata: {name: map, namespace: shop}\r\n',
  ],
  ['a flow mapping', 'data: {\n  a: b\n}\nmetadata: {name: map, namespace: shop}\n'],
])('an edge is found in a file with %s', async (_title, rest) => {
  const files = {
    ...kptPackage('app', { 'map.yaml': `apiVersion: v1\nkind: ConfigMap\n${rest}` }),
    ...kptPackage('spaces', { 'shop.yaml': namespace('shop') }),
  };
  expect(await edgesOf(files)).toEqual(['app > spaces']);
});

test('a resource edge beats the hierarchy', async () => {
  const files = {
    ...kptPackage('top', { 'map.yaml': configMap('map', 'shop') }),
    ...kptPackage('top/spaces', { 'shop.yaml': namespace('shop') }),
  };
  expect(await edgesOf(files)).toEqual(['top > top/spaces']);
});

test("an environment's overlay can make an edge, and another context takes it away", async () => {
  const app = (annotations) => ({
    ...kptPackage(
      'app',
      { 'map.yaml': inNamespace, 'setters.prod.yaml': setters({ namespace: 'prod' }) },
      { values: { namespace: 'dev', cluster: 'other' }, annotations },
    ),
    ...kptPackage('spaces', { 'prod.yaml': namespace('prod') }),
  });
  const options = { environments: { prod: { context: 'main' } } };
  expect(await edgesOf(app(), options)).toEqual(['app > spaces']);
  expect(await edgesOf(app({ 'nx-kpt.dev/context': '${cluster}' }), options)).toEqual([]);
});

test('a true cycle is kept out of the graph, and recorded with its files', async () => {
  const projects = await infer({
    ...kptPackage('a', { 'all.yaml': `${namespace('a')}---\n${configMap('map', 'b')}` }),
    ...kptPackage('b', { 'all.yaml': `${namespace('b')}---\n${configMap('map', 'a')}` }),
    ...kptPackage('c', { 'map.yaml': configMap('other', 'a') }),
  });
  expect(projects.a.cycles.default[0].message).toMatch(
    /a\/all\.yaml:6: a needs Namespace b from b\n.*b\/all\.yaml:6: b needs Namespace a from a/,
  );
  expect(
    Object.values(projects).map(({ dependencies, cycles }) => [dependencies, Boolean(cycles)]),
  ).toEqual([
    [[], true],
    [[], true],
    [['a'], false],
  ]);
});

test('libraries are under libs, reached by a kustomization from outside, or say so', async () => {
  const projects = await infer({
    ...kptPackage('app', {
      'kustomization.yaml': 'resources: [../middle]',
      'own/kustomization.yaml': '{}',
    }),
    ...kptPackage('app/child', { 'kustomization.yaml': 'resources: [../own]' }),
    ...kptPackage('middle', { 'kustomization.yaml': 'resources: [../deep/map.yaml]' }),
    ...kptPackage('deep', { 'map.yaml': configMap('map') }),
    ...kptPackage('libs/blueprint'),
    ...kptPackage('libs/deployed', {}, { annotations: { 'nx-kpt.dev/type': 'app' } }),
  });
  expect(Object.keys(projects).filter((root) => !projects[root].targets.apply)).toEqual([
    'deep',
    'libs/blueprint',
    'middle',
  ]);
  expect(projects.app.dependencies).toEqual(['middle', 'deep']);
});

test('a name is the path unless project.json gives one, and a clash fails only its packages', async () => {
  const projects = await infer({
    ...kptPackage('east/store'),
    ...kptPackage('west/store', { 'project.json': '{ "name": "west" /* ours */ }' }),
    ...kptPackage('a/b-c'),
    ...kptPackage('a-b/c'),
  });
  expect(
    [projects['east/store'], projects['west/store']].map(({ name, problem }) => [name, problem]),
  ).toEqual([
    ['east-store', undefined],
    ['west', undefined],
  ]);
  expect(projects['a/b-c'].name).not.toBe(projects['a-b/c'].name);
  expect(projects['a/b-c'].problem).toMatch(
    /^a\/b-c\/Kptfile:1: .*a-b\/c\/Kptfile[^]*project\.json/,
  );
});

test.each([
  [{ 'nx-kpt.dev/depends-on': 'gone' }, /Kptfile:7: .*names gone, which is not a package/],
  [{ 'nx-kpt.dev/contxt': 'prod' }, /Did you mean "nx-kpt.dev\/context"/],
  [{ 'nx-kpt.dev/type': 'lib' }, /Write app or library/],
])('the annotation %j is a problem of its package', async (annotations, message) => {
  expect((await infer(kptPackage('app', {}, { annotations }))).app.problem).toMatch(message);
});

test('options rename targets, and a misspelt one is a problem', async () => {
  const { app } = await infer(kptPackage('app'), {
    renderTargetName: 'build',
    applyTargetName: 'deploy',
  });
  expect(app.targets.deploy.dependsOn).toMatchObject(['build', { target: 'deploy' }]);
  expect((await infer(kptPackage('app'), { enviroments: {} })).app.problem).toMatch(
    /^nx\.json: [^]*Did you mean "environments"/,
  );
});

test('a package and those below it can be kept out of the cache', async () => {
  const projects = await infer({
    ...kptPackage('open'),
    ...kptPackage('vault', {}, { annotations: { 'nx-kpt.dev/cache': 'false' } }),
    ...kptPackage('vault/keys'),
  });
  expect(Object.values(projects).map(({ targets }) => targets.render.cache)).toEqual([
    true,
    false,
    false,
  ]);
});

test('history gives apps two more targets, which wait for no render', async () => {
  const files = kptPackage('apps/shop');
  expect((await infer(files))['apps/shop'].targets).not.toHaveProperty('rollback');
  const { targets } = (await infer(files, { history: 5 }))['apps/shop'];
  expect(targets.history.executor).toBe('nx-kpt:history');
  expect(targets.rollback).not.toHaveProperty('dependsOn');
  const { problems } = (await infer(files, { history: -1 }))['apps/shop'].metadata.kpt;
  expect(problems).toMatchObject([{ remedy: expect.stringContaining('a whole number') }]);
});
