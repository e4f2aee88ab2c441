import { describeWithOwnCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { configMap, kptPackage } from '../../testing/fixtures.ts';
import { Gateway } from '../support/gateway.ts';

describeWithOwnCluster('an apply that is cut off', (cluster) => {
  /** Applies two packages, then has one object created, one moved and one removed. */
  async function changed(name, target) {
    const [moved, removed] = [configMap(`${name}-moved`), configMap(`${name}-removed`)];
    const workspace = new Deployment(target, {
      ...kptPackage('apps/a', { 'moved.yaml': moved, 'removed.yaml': removed }),
      ...kptPackage('apps/a/b'),
    });
    await workspace.run('apply');
    return workspace.write({
      'apps/a/moved.yaml': null,
      'apps/a/removed.yaml': null,
      'apps/a/created.yaml': configMap(`${name}-created`),
      'apps/a/b/moved.yaml': moved,
    });
  }

  const namesFrom = async (name) =>
    (await cluster.names('configmaps')).filter((it) => it.startsWith(`${name}-`));

  test('after any number of writes loses and orphans nothing', () =>
    Gateway.before(cluster, async (gateway) => {
      let allowed = 0;
      for (let isCutOff = true; isCutOff; allowed++) {
        const name = `cut${allowed}`;
        const workspace = await changed(name, gateway);
        const uid = await cluster.uid(`configmap/${name}-moved`);
        gateway.requests = [];
        gateway.intercept = () => gateway.writes.length > allowed && { code: 400 };
        await workspace.attempt('apply');
        isCutOff = gateway.writes.length > allowed;

        // What the cut-off run created must be known even if no package declares it any more.
        gateway.intercept = () => undefined;
        await cluster.expireLocks();
        workspace.write({ 'apps/a/created.yaml': configMap(`${name}-later`) });
        await workspace.run('apply');
        expect(await namesFrom(name)).toEqual([`${name}-later`, `${name}-moved`]);
        expect(await cluster.uid(`configmap/${name}-moved`)).toBe(uid);
        expect(await cluster.inventories(workspace)).toEqual({
          'apps-a': [`${name}-later`],
          'apps-a-b': [`${name}-moved`],
        });
      }
      expect(allowed).toBeGreaterThan(6);
    }));

  test('by a restart of the API server goes on by itself', () =>
    Gateway.before(cluster, async (gateway) => {
      const workspace = await changed('restart', gateway);
      let restart;
      gateway.intercept = async (line) => {
        if (restart || !line.startsWith('PATCH')) return;
        await cluster.plane.stopApiServer();
        restart = cluster.plane.startApiServer();
      };
      await workspace.run('apply').finally(() => restart);
      expect(await namesFrom('restart')).toEqual(['restart-created', 'restart-moved']);
    }));
});
