import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { configMap, kptPackage, namespace } from '../../testing/fixtures.ts';

describeWithCluster('packages that move or leave', (cluster) => {
  const uidsIn = (name) =>
    Promise.all([cluster.uid(`namespace/${name}`), cluster.uid('configmap/cart', name)]);

  test('after a move, the next apply keeps every UID and leaves no orphan', async () => {
    const workspace = new Deployment(cluster, {
      ...kptPackage('apps/shop', { 'namespace.yaml': namespace('moved') }),
      ...kptPackage('apps/shop/cart', { 'map.yaml': configMap('cart', 'moved') }),
    });
    await workspace.run('apply');
    const before = await uidsIn('moved');

    await workspace.nx('generate nx-kpt:move apps/shop apps/store');
    await workspace.run('apply');
    await workspace.run('orphans', { delete: true });
    expect(await uidsIn('moved')).toEqual(before);
    expect(await cluster.inventories(workspace)).toEqual({
      'apps-store': ['moved'],
      'apps-store-cart': ['cart'],
    });
  });

  test('a package that leaves an environment becomes an orphan there', async () => {
    const environment = 'prod';
    const workspace = new Deployment(
      cluster,
      {
        ...kptPackage('apps/base', { 'namespace.yaml': namespace('left') }),
        ...kptPackage('apps/debug', { 'map.yaml': configMap('debug', 'left') }),
      },
      { environments: { staging: {}, prod: {} } },
    );
    const limitTo = (names) =>
      workspace.write(
        kptPackage('apps/debug', {}, { annotations: { 'nx-kpt.dev/environments': names } }),
      );
    await workspace.run('apply', { environment });

    await limitTo('prdo').attempt('orphans', { environment, delete: true });
    expect(await cluster.has('configmap/debug', 'left')).toBe(true);

    expect(await limitTo('staging').run('apply', { environment })).toContain(
      'not in the environment "prod"',
    );
    expect(await cluster.has('configmap/debug', 'left')).toBe(true);
    expect(await workspace.run('orphans', { environment })).toContain('apps-debug');
    await workspace.run('orphans', { environment, delete: true, projects: ['apps-debug'] });
    expect(await cluster.has('configmap/debug', 'left')).toBe(false);
    expect(await cluster.has('namespace/left')).toBe(true);
  });
});
