import { join } from 'node:path';
import { helmPackage } from '../../testing/charts.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { shared } from '../support/workspace.ts';

const name = 'prometheus-operator-crds';

describeWithCluster(
  'history',
  (cluster) => {
    test('holds the largest chart, and puts it back', async () => {
      const workspace = new Deployment(cluster, helmPackage('apps/crds', { name }), { history: 2 });
      workspace.copy(join(shared, 'corpus/helm-charts', name), `apps/crds/charts/${name}`);
      await workspace.run('apply');
      const crd = 'crd/prometheuses.monitoring.coreos.com';
      const { spec } = await cluster.get(crd);
      await cluster.kubectl(`delete ${crd}`);

      expect(await workspace.run('rollback', { to: 1 })).toMatch(/1 created, \d+ unchanged/);
      expect((await cluster.get(crd)).spec).toEqual(spec);
      expect(await workspace.run('history')).toMatch(/^2 .* deployed +rollback to 1/m);
    });
  },
  { programs: ['helm'] },
);
