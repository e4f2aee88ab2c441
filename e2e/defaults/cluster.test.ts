import { configMap, kptPackage, namespace, setters } from '../../testing/fixtures.ts';
import { until } from '../../testing/processes.ts';
import { job } from '../cluster/objects.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { DefaultWorkspace } from '../support/defaults.ts';

describeWithCluster('through nx, with its daemon and isolated plugins', (cluster) => {
  const workspaceOf = (files, options?) => new DefaultWorkspace(files, options, cluster.env);
  const valueOf = async (name, place?) => (await cluster.get(`configmap/${name}`, place)).data.key;

  test('packages are applied in order, compared, pruned, orphaned and destroyed', async () => {
    const workspace = workspaceOf({
      ...kptPackage('cart', {
        'a.yaml': configMap('cart', 'shop'),
        'b.yaml': configMap('extra', 'shop'),
      }),
      ...kptPackage('place', { 'a.yaml': namespace('shop') }),
      ...kptPackage('till', { 'a.yaml': configMap('till', 'shop') }),
    });
    await workspace.nx('run-many -t apply');
    expect(await cluster.names('configmaps', 'shop')).toEqual(['cart', 'extra', 'till']);
    await workspace.nx('run-many -t diff status --exit-code');

    workspace
      .edit('cart/a.yaml', 'key: value', 'key: next')
      .write({ 'cart/b.yaml': null })
      .commit();
    expect(await workspace.nxFails('diff cart --exit-code')).toMatch(
      /\+ data.key: next[^]*extra pruned/,
    );
    expect(await workspace.nx('apply cart')).toContain('1 changed, 1 pruned');
    expect(await valueOf('cart', 'shop')).toBe('next');

    workspace.write({ till: null }).commit();
    expect(await workspace.nx('run-many -t orphans --delete')).toContain('shop/till deleted');
    expect(await cluster.names('configmaps', 'shop')).toEqual(['cart']);

    await cluster.kubectl('delete configmap/cart -n shop');
    expect(await workspace.nxFails('status cart --exit-code')).toContain('shop/cart');

    await workspace.nx('run-many -t destroy --confirm --wait=false');
    expect(await cluster.has('namespace/shop')).toBe(false);
    expect(await cluster.inventories(workspace)).toEqual({});
  });

  test('an object is adopted, and its revisions are listed and rolled back', async () => {
    await cluster.kubectl('create configmap found');
    const uid = await cluster.uid('configmap/found');
    const workspace = workspaceOf(kptPackage('app', { 'a.yaml': configMap('found') }), {
      history: 3,
    });
    expect(await workspace.nxFails('apply app')).toContain('--adopt');
    await workspace.nx('apply app --adopt');
    await workspace.edit('app/a.yaml', 'key: value', 'key: next').commit().nx('apply app');
    expect(await valueOf('found')).toBe('next');

    expect((await workspace.nx('history app')).match(/^\d(?= .* deployed)/gm)).toEqual(['1', '2']);
    await workspace.nx('rollback app');
    expect([await valueOf('found'), await cluster.uid('configmap/found')]).toEqual(['value', uid]);
  });

  test('instances live side by side, and are listed and destroyed one by one', async () => {
    const files = {
      'a.yaml': configMap('site').replace('site', () => 'site # kpt-set: ${name}'),
      'setters.preview.yaml': setters({ name: 'site-${instance}' }),
    };
    const workspace = workspaceOf(kptPackage('site', files, { values: { name: 'site' } }), {
      environments: { preview: { instances: true } },
    });
    const listed = async () =>
      (await workspace.cli('instances -c preview')).stdout.match(/^pr-\d/gm).sort();
    for (const name of ['pr-1', 'pr-2'])
      await workspace.nx(`apply site -c preview --instance=${name}`);
    expect(await listed()).toEqual(['pr-1', 'pr-2']);

    await workspace.nx('destroy site -c preview --instance=pr-1 --confirm');
    expect(await listed()).toEqual(['pr-2']);
    expect(await cluster.has('configmap/site-pr-1')).toBe(false);
    expect(await cluster.has('configmap/site-pr-2')).toBe(true);
  });

  test('a hook goes before the other objects, and neither it nor a run-once Job runs twice', async () => {
    const annotatedJob = (name, annotations) =>
      job(name).replace('metadata:\n', `$&  annotations: {${annotations}}\n`);
    const workspace = workspaceOf(
      kptPackage('app', {
        'hook.yaml': annotatedJob('hook', 'nx-kpt.dev/hook: "true", helm.sh/hook: pre-install'),
        'once.yaml': annotatedJob('once', 'nx-kpt.dev/wait: complete'),
      }),
    );
    const standInForController = async () => {
      await until(() => cluster.has('job/hook'));
      expect(await cluster.has('job/once')).toBe(false);
      await cluster.completeJob('hook');
      await until(() => cluster.has('job/once'));
      await cluster.completeJob('once');
    };
    await Promise.all([workspace.nx('apply app'), standInForController()]);

    await cluster.kubectl('delete job/hook job/once');
    await workspace.nx('apply app --timeout=20s');
    expect(await cluster.names('jobs')).toEqual([]);
  });
});
