import {
  mark,
  oldKptfile,
  setter,
  widget,
} from '../../packages/nx-kpt/src/migrate/v1/testing/old-packages.ts';
import { configMap, kptPackage } from '../../testing/fixtures.ts';
import { Repository, TestWorkspace, parseObjects } from '../support/workspace.ts';

const deployment = (marker) => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: tundra
spec:
  replicas: 3 ${marker}
`;

test('an old package names the generator and spares its neighbours; converted, it keeps its values and its patch list', async () => {
  const patch = '- op: add\n  path: /spec/paused\n  value: true\n';
  const workspace = new TestWorkspace({
    ...kptPackage('apps', { 'map.yaml': configMap('parent') }, { values: { replicas: '3' } }),
    ...kptPackage('apps/beside', { 'map.yaml': configMap('beside') }),
    'apps/tundra/Kptfile': oldKptfile([setter('replicas', '3')]),
    'apps/tundra/deployment.yaml': deployment(mark('replicas')),
    'apps/tundra/patch.yaml': patch,
  }).commit();

  expect(await workspace.nxFails('run-many -t render')).toContain(
    'nx generate nx-kpt:migrate-v1 apps/tundra',
  );
  for (const project of ['apps', 'apps-beside'])
    expect(workspace.rendered(project)).toHaveLength(1);

  const generate = 'generate nx-kpt:migrate-v1 apps/tundra';
  expect(await workspace.nx(`${generate} --dry-run`)).toContain('UPDATE apps/tundra/Kptfile');
  expect(workspace.git('status', '--porcelain')).toBe('');

  expect(await workspace.nx(generate)).toContain('Converted 1 package and 1 marker');
  expect(workspace.read('apps/tundra/deployment.yaml')).toBe(deployment('# kpt-set: ${replicas}'));
  expect(workspace.read('apps/tundra/patch.yaml')).toBe(patch);
  await workspace.nx('render apps-tundra');
  expect(workspace.rendered('apps-tundra')).toEqual(parseObjects(deployment('')));

  workspace.commit();
  expect(await workspace.nx(generate)).toContain('no v1alpha1 package');
  expect(workspace.git('status', '--porcelain')).toBe('');
});

test('a setter that was declared a string gives strings, with no tag', async () => {
  const workspace = new TestWorkspace({
    'ledger/Kptfile': oldKptfile([setter('tenant', '808', { type: 'string' })]),
    'ledger/ledger.yaml': widget(`tenant: 808 ${mark('tenant')}`),
  });
  const rendered = async () => {
    await workspace.nx('render ledger');
    return workspace.rendered('ledger')[0].spec.tenant;
  };
  await workspace.nx('generate nx-kpt:migrate-v1 ledger');
  expect(await rendered()).toBe(808);

  await workspace.nx('set ledger --values tenant=maple');
  expect(workspace.read('ledger/ledger.yaml')).toBe(widget('tenant: maple # kpt-set: ${tenant}'));
  await workspace.nx('set ledger --values tenant=808');
  expect(workspace.read('ledger/ledger.yaml')).toBe(widget('tenant: "808" # kpt-set: ${tenant}'));
  expect(await rendered()).toBe('808');
});

test('a converted package still follows its upstream, and a dependency is pulled', async () => {
  const base = {
    'base/Kptfile': oldKptfile([setter('size', 'small')]),
    'base/w.yaml': widget(`size: small ${mark('size')}`),
  };
  const upstream = new Repository({ ...base, 'extra/map.yaml': configMap('extra') }).commit('v1');
  const git = (directory) => ({ repo: upstream.root, directory, ref: 'v1' });
  const workspace = new TestWorkspace({
    'app/Kptfile': oldKptfile([setter('size', 'large')], {
      upstream: {
        type: 'git',
        git: { ...git('/base'), commit: upstream.git('rev-parse', 'HEAD') },
      },
      dependencies: [{ name: 'extra', git: git('/extra') }],
    }),
    'app/w.yaml': widget(`size: large ${mark('size')}`),
  });
  await workspace.nx('generate nx-kpt:migrate-v1 app');
  workspace.commit();
  upstream
    .write({ 'base/w.yaml': widget(`size: small ${mark('size')}`, 'colour: red') })
    .commit('v2');

  await workspace.nx('pull app --ref v2');
  await workspace.nx('run-many -t render');
  expect(workspace.read('app/w.yaml')).toBe(
    widget('size: large # kpt-set: ${size}', 'colour: red'),
  );
  expect(workspace.rendered('app')[0].spec).toEqual({ size: 'large', colour: 'red' });
  expect(workspace.rendered('app-extra')).toEqual(parseObjects(configMap('extra')));
});
