import { configMap, kptPackage, manifest } from '../testing/fixtures.ts';
import { TestWorkspace } from './support/workspace.ts';

const environments = { staging: {}, prod: {} };
const only = (names, others) => ({ annotations: { 'nx-kpt.dev/environments': names, ...others } });
const patch = manifest({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'cart', annotations: { 'nx-kpt.dev/patch': 'prod' } },
  data: { key: 'patched' },
});

test('every target skips a package that is not in the environment, and says so', async () => {
  const workspace = new TestWorkspace(
    kptPackage(
      'debug',
      { 'map.yaml': configMap('debug', 'a') },
      { ...only('staging', { 'nx-kpt.dev/from-env': 'a=UNSET' }), values: { a: 'b' } },
    ),
    { environments },
  ).write({ 'dist/kpt/prod/debug/resources.yaml': configMap('from-before') });
  const targets = ['set', 'render', 'view', 'validate', 'diff', 'apply', 'status'];
  const output = await workspace.nx(
    `run-many -t ${targets.join(' ')} -c prod --output-style=static`,
  );
  expect(
    output.match(/it is not in the environment "prod": debug\/Kptfile limits it to staging/g)
      .length,
  ).toBeGreaterThanOrEqual(targets.length);
  expect(workspace.exists('dist/kpt/prod/debug/resources.yaml')).toBe(false);
  expect((await workspace.nxJson('show project debug --json')).tags).toEqual([
    'kpt:app',
    'kpt:env:staging',
  ]);
});

test("an ancestor's patch affects the packages below, when it is added and when it is deleted", async () => {
  const workspace = new TestWorkspace(
    {
      ...kptPackage('shop', { 'map.yaml': configMap('shop') }),
      ...kptPackage('shop/cart', { 'map.yaml': configMap('cart') }),
      ...kptPackage('other'),
    },
    { environments },
  ).commit();
  const affected = async () => {
    const { tasks } = await workspace.nxJson(
      'affected -t render -c prod --base=HEAD --graph=stdout',
    );
    return Object.keys(tasks.tasks)
      .filter((id) => id.includes(':render'))
      .map((id) => id.split(':')[0])
      .sort();
  };
  const rendered = async () => {
    await workspace.nx('render shop-cart -c prod');
    return workspace.rendered('shop-cart', 'prod')[0].data.key;
  };
  workspace.write({ 'shop/map.yaml': configMap('edited') });
  expect(await affected()).toEqual(['shop']);

  workspace.commit().write({ 'shop/cart.patch.yaml': patch });
  expect(await affected()).toEqual(['shop', 'shop-cart']);
  expect(await rendered()).toBe('patched');

  workspace.commit().write({ 'shop/cart.patch.yaml': null });
  expect(await affected()).toEqual(['shop', 'shop-cart']);
  expect(await rendered()).toBe('value');
});
