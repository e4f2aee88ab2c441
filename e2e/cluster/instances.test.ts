import { rmSync } from 'node:fs';
import { configMap, kptPackage, namespace, setters } from '../../testing/fixtures.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { all, annotate, resourceGroup } from './objects.ts';

const SETTINGS = { environments: { staging: {}, preview: { instances: true } }, history: 3 };
const preview = (instance, options = {}) => ({ environment: 'preview', instance, ...options });

describeWithCluster('instances', (cluster) => {
  /** An app with a Namespace for each instance, `<name>-<instance>`, and a ConfigMap in it. */
  function shop(name, files = {}) {
    const marked = (text) => text.replaceAll(': PLACE', `: ${name} # kpt-set: \${place}`);
    const objects = marked(all(namespace('PLACE'), configMap('settings', 'PLACE')));
    const own = {
      'a.yaml': objects,
      'setters.preview.yaml': setters({ place: `${name}-\${instance}` }),
    };
    const app = kptPackage('apps/shop', { ...own, ...files }, { values: { place: name } });
    return new Deployment(cluster, app, SETTINGS);
  }

  const instances = (workspace, flags = '') =>
    workspace.cli(`instances -c preview ${flags}`.trim());

  /** The inventories of a workspace's instance. */
  async function inventoriesOf(workspace, instance) {
    const { name } = JSON.parse(workspace.read('package.json'));
    return (await cluster.get('resourcegroups')).items.filter(
      ({ metadata: { annotations } }) =>
        annotations['nx-kpt.dev/workspace'] === name &&
        annotations['nx-kpt.dev/instance'] === instance,
    );
  }

  test('two previews live side by side, through nx', async () => {
    const workspace = shop('side');
    await workspace.nx('run-many -t apply -c preview --instance=pr-1');
    workspace.edit('apps/shop/a.yaml', 'key: value', 'key: second');
    await workspace.nx('run-many -t apply -c preview --instance=pr-2');
    expect((await cluster.get('configmap/settings', 'side-pr-1')).data.key).toBe('value');
    expect((await cluster.get('configmap/settings', 'side-pr-2')).data.key).toBe('second');

    await workspace.nx('run-many -t destroy -c preview --instance=pr-1 --confirm');
    expect(await cluster.has('namespace/side-pr-1')).toBe(false);
    expect(await cluster.has('configmap/settings', 'side-pr-2')).toBe(true);
    const history = await workspace.nx('history apps-shop -c preview --instance=pr-2');
    expect(history).toMatch(/^1 .* deployed +apply/m);
    const rollback = 'rollback apps-shop -c preview --instance=pr-2 --to=1 --dry-run';
    expect(await workspace.nx(rollback)).toContain('2 unchanged (dry run)');
  });

  test('they share no inventory or history, even where the package names an inventory', async () => {
    const workspace = shop('apart', {
      'resourcegroup.yaml': resourceGroup('own', 'default', 'own'),
    });
    await workspace.run('apply', { environment: 'staging' });
    await workspace.run('apply', preview('a'));
    await workspace.run('apply', preview('b'));
    workspace.edit('apps/shop/a.yaml', 'key: value', 'key: next');
    await workspace.run('apply', preview('b'));
    expect(await workspace.fails('rollback', preview('a'))).toContain('no earlier revision');
    await workspace.run('rollback', preview('b'));

    for (const scope of [{ environment: 'staging' }, preview('a'), preview('new')])
      expect(await workspace.run('orphans', { ...scope, delete: true })).toContain('No orphans.');
    await workspace.run('destroy', { environment: 'staging', confirm: true });
    await workspace.run('destroy', preview('a', { confirm: true }));
    expect(await inventoriesOf(workspace, 'a')).toEqual([]);
    expect(await cluster.has('configmap/settings', 'apart-b')).toBe(true);
    expect((await workspace.run('history', preview('b'))).match(/^\d.*deployed/gm)).toHaveLength(3);
  });

  test('a locked instance holds up no other', async () => {
    const workspace = shop('locked');
    await workspace.run('apply', preview('a'));
    const [{ metadata }] = await inventoriesOf(workspace, 'a');
    await cluster.kubectl(
      `annotate resourcegroup/${metadata.name} nx-kpt.dev/lock-id=1 nx-kpt.dev/lock-renewed=2999`,
    );
    await workspace.run('apply', preview('b', { timeout: 1 }));
    expect(await workspace.fails('apply', preview('a', { timeout: 0.1 }))).toContain('the lock');
  });

  test('one object with two contents fails before writing, and with one it goes with the last', async () => {
    await cluster.kubectl('create namespace commons');
    const common = annotate(configMap('common', 'commons'), {
      'nx-kpt.dev/environments': 'preview',
    });
    const workspace = shop('shared', { 'common.yaml': common });
    await workspace.run('apply', preview('a'));
    workspace.edit('apps/shop/common.yaml', 'key: value', 'key: other');
    expect(await workspace.fails('apply', preview('b'))).toMatch(
      /commons\/common would change.*preview@a/,
    );
    expect(await cluster.has('namespace/shared-b')).toBe(false);
    expect(await inventoriesOf(workspace, 'b')).toEqual([]);

    workspace.edit('apps/shop/common.yaml', 'key: other', 'key: value');
    await workspace.run('apply', preview('b'));
    expect((await instances(workspace, '--destroy --instance=a --confirm')).exitCode).toBe(0);
    expect((await cluster.get('configmap/common', 'commons')).data.key).toBe('value');
    await workspace.run('destroy', preview('b', { confirm: true }));
    expect(await cluster.has('configmap/common', 'commons')).toBe(false);
  });

  test('one command lists them, and destroys the old ones whose packages have gone', async () => {
    const workspace = shop('aged');
    workspace.git('init', '--quiet');
    const commit = workspace.commit().git('rev-parse', '--short=12', 'HEAD');
    await workspace.run('apply', { environment: 'staging' });
    for (const name of ['pr-9', 'pr-10']) await workspace.run('apply', preview(name));
    const [{ metadata }] = await inventoriesOf(workspace, 'pr-9');
    // The server ignores a change to the times alone.
    const time = new Date(Date.now() - 8.5 * 86_400_000).toISOString();
    const patch = {
      metadata: {
        managedFields: metadata.managedFields.map((it) => ({ ...it, time, manager: 'earlier' })),
      },
    };
    await cluster.kubectl([
      'patch',
      `resourcegroup/${metadata.name}`,
      '--type=merge',
      '-p',
      JSON.stringify(patch),
    ]);
    rmSync(workspace.path('apps/shop'), { recursive: true });

    const rows = (await instances(workspace)).stdout
      .split('\n')
      .map((it) => it.split(/ +/).slice(0, 4));
    expect(rows).toEqual([
      ['INSTANCE', 'AGE', 'COMMIT', 'PACKAGES'],
      ['pr-9', '8d', commit, '1'],
      ['pr-10', expect.stringMatching(/^\d+[sm]$/), commit, '1'],
    ]);
    const old = '--destroy --older-than=7d';
    expect(await instances(workspace, old)).toMatchObject({
      exitCode: 1,
      all: expect.stringContaining('--confirm'),
    });
    expect((await instances(workspace, '--destroy --confirm')).all).toContain(
      '[instance-required]',
    );
    expect((await instances(workspace, '--destroy --confirm --older-than=7')).all).toContain(
      'has no unit',
    );
    expect((await instances(workspace, `${old} --dry-run`)).all).toContain(
      'pr-9: 2 deleted (dry run)',
    );
    expect(await cluster.has('namespace/aged-pr-9')).toBe(true);

    expect((await instances(workspace, `${old} --confirm`)).exitCode).toBe(0);
    expect(await cluster.has('namespace/aged-pr-9')).toBe(false);
    expect(await inventoriesOf(workspace, 'pr-9')).toEqual([]);
    expect((await cluster.names('secrets')).filter((it) => it.includes(metadata.name))).toEqual([]);
    expect(await cluster.has('configmap/settings', 'aged-pr-10')).toBe(true);
    expect(await cluster.has('configmap/settings', 'aged')).toBe(true);
  });
});
