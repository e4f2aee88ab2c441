import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { configMap, kptPackage } from '../../testing/fixtures.ts';
import { resourceGroup } from '../cluster/objects.ts';

describeWithCluster(
  'kpt live',
  (cluster) => {
    const kpt = (workspace, args) => cluster.run('kpt', `live ${args}`, { cwd: workspace.root });

    test('reports on and destroys what we applied, with our CRD', async () => {
      const workspace = new Deployment(cluster, {
        ...kptPackage('apps/own', { 'a.yaml': configMap('own') }),
        ...kptPackage('apps/derived', { 'a.yaml': configMap('derived') }),
      });
      await kpt(workspace, 'init apps/own');
      await workspace.run('apply');
      const name = (await cluster.names('resourcegroups')).find((it) => it.includes('derived'));
      await kpt(
        workspace,
        `init apps/derived --namespace=default --name=${name} --inventory-id=${name}`,
      );

      for (const folder of ['own', 'derived'])
        expect(await kpt(workspace, `status apps/${folder} --poll-until=known`)).toContain(
          `configmap/default/${folder} is Current`,
        );
      for (const folder of ['own', 'derived']) await kpt(workspace, `destroy apps/${folder}`);
      expect(await cluster.names('configmaps')).toEqual([]);
    });

    const inKptfile = (name) => [
      {},
      { inventory: { namespace: 'default', name, inventoryID: name } },
    ];
    const inFile = (name) => [{ 'resourcegroup.yaml': resourceGroup(name, 'default', name) }, {}];
    test.each([
      ['together', inFile, '', [undefined]],
      ['root-first', inKptfile, ' --server-side', [['apps-root'], undefined]],
      ['child-first', inFile, ' --server-side', [['apps-root-child'], undefined]],
    ])('leaves us a tree under one inventory, applied %s', async (name, inventory, flags, runs) => {
      const [files, fields] = inventory(name);
      const child = configMap(`${name}-child`, 'default', { key: 'old', dropped: 'old' });
      const workspace = new Deployment(cluster, {
        ...kptPackage(
          'apps/root',
          { ...files, 'a.yaml': configMap(`${name}-root`, 'default') },
          fields,
        ),
        ...kptPackage('apps/root/child', { 'a.yaml': child }),
      });
      await kpt(workspace, `apply apps/root${flags}`);
      const uids = () =>
        Promise.all(['root', 'child'].map((it) => cluster.uid(`cm/${name}-${it}`)));
      const before = await uids();

      workspace.write({ 'apps/root/child/a.yaml': configMap(`${name}-child`, 'default') });
      for (const projects of runs) await workspace.run('apply', { projects });
      expect(await uids()).toEqual(before);
      expect((await cluster.get(`configmap/${name}-child`)).data).toEqual({ key: 'value' });
      expect(await cluster.inventories(workspace)).toEqual({
        'apps-root': [`${name}-root`],
        'apps-root-child': [`${name}-child`],
      });
    });

    test('leaves us a tree whose root has only the inventory', async () => {
      const workspace = new Deployment(cluster, {
        ...kptPackage('apps/root', inFile('bare')[0]),
        ...kptPackage('apps/root/child', { 'a.yaml': configMap('bare', 'default') }),
      });
      await kpt(workspace, 'apply apps/root');
      const uid = await cluster.uid('configmap/bare');
      expect(await workspace.run('apply')).toContain('bare handed over (to apps-root-child)');
      expect(await cluster.uid('configmap/bare')).toBe(uid);
    });
  },
  { programs: ['kpt'] },
);
