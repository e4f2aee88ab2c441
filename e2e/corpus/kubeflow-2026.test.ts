import { join } from 'node:path';
import { describeWithCluster, describeWithOwnCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { Gateway } from '../support/gateway.ts';
import { shared } from '../support/workspace.ts';

const APPLY = 'run-many -t apply --wait=false';
const OBJECTS = 592;

const kubeflowOn = (target) =>
  new Deployment(target).copy(join(shared, 'corpus/kubeflow-2026'), 'apps');

/** Adds up the summaries of the packages: `{ created: 3, unchanged: 589 }`. */
function totalsIn(output) {
  const totals = {};
  for (const [summary] of output.matchAll(/^apps-\S+: \d+ .*/gm))
    for (const [, amount, action] of summary.matchAll(/ (\d+) (\w+)/g))
      totals[action] = (totals[action] ?? 0) + Number(amount);
  return totals;
}

async function expectSettled(cluster, workspace, gateway) {
  gateway.requests = [];
  expect(totalsIn(await workspace.nx(APPLY))).toEqual({ unchanged: OBJECTS });
  expect(gateway.writes.filter((line) => line.includes('resourcegroups'))).toEqual([]);
  const inventories = Object.values(await cluster.inventories(workspace));
  expect([inventories.length, inventories.flat().length]).toEqual([26, OBJECTS]);
}

describeWithCluster(
  'Kubeflow',
  (cluster) => {
    test('reaches an empty cluster in one run, stays as it is, and leaves again', () =>
      Gateway.before(cluster, async (gateway) => {
        const workspace = kubeflowOn(gateway);
        expect(totalsIn(await workspace.nx('run-many -t diff'))).toEqual({ created: OBJECTS });
        expect(totalsIn(await workspace.nx(APPLY))).toEqual({ created: OBJECTS });
        await expectSettled(cluster, workspace, gateway);

        await cluster.kubectl('set image -n kubeflow deployment/centraldashboard *=edited');
        await cluster.kubectl('delete -n kubeflow service/centraldashboard');
        const restored = { created: 1, changed: 1, unchanged: OBJECTS - 2 };
        expect(totalsIn(await workspace.nx(APPLY))).toEqual(restored);
        await workspace.nx('run-many -t diff --exit-code');

        const output = await workspace.nx('run-many -t destroy --confirm');
        // The CRDs of cert-manager and Istio have Helm's keep mark.
        expect(totalsIn(output)).toEqual({ deleted: OBJECTS - 20, released: 20 });
        expect(await cluster.inventories(workspace)).toEqual({});
      }));
  },
  { controllers: true },
);

describeWithOwnCluster('Kubeflow, interrupted', (cluster) => {
  test('converges after kill -9 at several points and a restart of the API server', () =>
    Gateway.before(cluster, async (gateway) => {
      const workspace = kubeflowOn(gateway);
      for (const writes of [1, 3, 20, 100, 150]) {
        gateway.requests = [];
        const nx = workspace.start(APPLY, {}, { detached: true });
        gateway.intercept = () => {
          if (gateway.writes.length < writes) return;
          gateway.intercept = () => undefined;
          process.kill(-nx.pid, 'SIGKILL');
        };
        expect((await nx).signal).toBe('SIGKILL');
      }

      let restart;
      gateway.requests = [];
      gateway.intercept = () => {
        if (gateway.writes.length >= 50) restart ??= cluster.restartApiServer();
      };
      await workspace.nx(APPLY).finally(() => restart);
      expect(restart).toBeDefined();
      await expectSettled(cluster, workspace, gateway);
    }));
});
