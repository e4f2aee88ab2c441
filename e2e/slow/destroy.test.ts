import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { configMap, kptPackage, namespace } from '../../testing/fixtures.ts';
import { Gateway } from '../support/gateway.ts';
import { all, annotated, resourceGroup, widget, widgetCrd } from '../cluster/objects.ts';

describeWithCluster(
  'destroy',
  (cluster) => {
    /** A platform with a Namespace, a CRD and an operator's settings, and an app that uses them. */
    async function applied(name, target = cluster, extra = {}) {
      const base = all(namespace(name), widgetCrd(`${name}.test`), configMap('operator', name));
      const workspace = new Deployment(target, {
        ...kptPackage('apps/platform', { 'a.yaml': base }),
        ...kptPackage('apps/shop', { 'a.yaml': widget(`${name}.test`, 'cog', name) }),
        ...extra,
      });
      await workspace.run('apply');
      return workspace;
    }

    test('deletes nothing without --confirm', async () => {
      const workspace = await applied('unsure');
      const before = await cluster.inventories(workspace);
      expect(await workspace.fails('destroy')).toContain('--confirm');
      expect(await workspace.run('destroy', { dryRun: true })).toContain(
        'Namespace unsure deleted',
      );
      await workspace.nx('run-many -t destroy --confirm --dry-run --batch=false');
      expect(await cluster.inventories(workspace)).toEqual(before);
      expect(await cluster.has('widgets.unsure.test/cog', 'unsure')).toBe(true);
    });

    test.each([
      ['batched', undefined],
      ['unbatched', ['apps-platform']],
    ])('goes dependents first, %s', (name, batch) =>
      Gateway.before(cluster, async (gateway) => {
        const workspace = await applied(name, gateway);
        await workspace.run('destroy', { confirm: true, batch });
        const deleted = gateway.requests
          .filter((line) => line.startsWith('DELETE') && !line.includes('resourcegroups'))
          .map((line) => line.split('/').at(-1));
        expect(deleted.slice(0, 2)).toEqual(['cog', 'operator']);
        expect(deleted.slice(2).sort()).toEqual([name, `widgets.${name}.test`]);
        expect(await cluster.inventories(workspace)).toEqual({});
        expect(await workspace.run('destroy', { confirm: true })).toContain('no objects');
      }),
    );

    test('refuses to take along the objects of a package that stays', async () => {
      const workspace = await applied('shared');
      const output = await workspace.fails('destroy', {
        confirm: true,
        projects: ['apps-platform'],
      });
      expect(output).toContain('deleting it would delete Widget shared/cog');
      expect(await cluster.has('configmap/operator', 'shared')).toBe(true);
    });

    test('spares what is marked to be kept, and its Namespace', async () => {
      const kept = annotated('kept', 'spared', { 'cli-utils.sigs.k8s.io/on-remove': 'keep' });
      const workspace = await applied('spared', cluster, { 'apps/shop/kept.yaml': kept });
      await workspace.run('destroy', { confirm: true });
      expect(await cluster.has('namespace/spared')).toBe(true);
      expect(await cluster.names('configmaps', 'spared')).toEqual(['kept']);
    });

    test('needs no render, and can be followed by an apply at once', async () => {
      const inventory = { 'apps/platform/inventory.yaml': resourceGroup('own', 'again', 'again') };
      const workspace = await applied('again', cluster, inventory);
      workspace.write({ 'apps/shop/broken.yaml': 'oops: [' });
      await workspace.run('destroy', { confirm: true });
      workspace.write({ 'apps/shop/broken.yaml': null });
      expect(await workspace.run('apply')).toContain('Widget again/cog created');
    });
  },
  { controllers: true },
);
