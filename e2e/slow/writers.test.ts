import { setTimeout } from 'node:timers/promises';
import { configMap, kptPackage } from '../../testing/fixtures.ts';
import { isRunning, until } from '../../testing/processes.ts';
import { all, workload } from '../cluster/objects.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { Gateway } from '../support/gateway.ts';

describeWithCluster('runs that meet', (cluster) => {
  const one = (...texts) => kptPackage('apps/one', { 'a.yaml': all(...texts) });

  test('a second apply names the first, which writes nothing more once nx is killed', async () => {
    // With no controllers the Deployment is never ready, so the first run waits before it prunes.
    const workspace = new Deployment(cluster, one(configMap('config-v1')));
    await workspace.run('apply');
    workspace.write(one(configMap('config-v2'), workload('Deployment', 'hanging')));
    const first = workspace.start('apply apps-one --timeout=2m');
    await until(() => cluster.has('deployment/hanging'));

    workspace.write(one(configMap('config-v1')));
    const refusal = await workspace.fails('apply', { timeout: 0.2 });
    const [, holder] = /waiting for the lock on .* \(process (\d+)\) holds/.exec(refusal);
    first.kill('SIGKILL');
    await until(() => !isRunning(holder));
    await cluster.expireLocks();
    await workspace.run('apply');
    expect(await cluster.names('configmaps')).toEqual(['config-v1']);
  });

  test('two at once take turns, and leave one of the two versions whole', () =>
    Gateway.before(cluster, async (gateway) => {
      const versions = ['left', 'right'].map(
        (name) => new Deployment(gateway, one(configMap(`turn-${name}`)), { workspaceId: 'turns' }),
      );
      gateway.intercept = (line) => line.startsWith('PATCH') && setTimeout(500);
      await Promise.all(versions.map((workspace) => workspace.nx('apply apps-one --force-prune')));
      const names = (await cluster.names('configmaps')).filter((it) => it.startsWith('turn-'));
      expect(names).toHaveLength(1);
    }));

  test('an older commit warns, or with a flag is refused', async () => {
    const workspace = new Deployment(cluster, one(configMap('older'))).commit('v1');
    await workspace
      .write(one(configMap('newer')))
      .commit()
      .run('apply');
    expect(await workspace.run('status')).toContain(
      `at commit ${workspace.git('rev-parse', '--short=12', 'HEAD')}`,
    );

    workspace.git('checkout', '--quiet', 'v1');
    expect(await workspace.fails('apply', { refuseOlder: true })).toContain(
      'older than the commit last applied',
    );
    expect(await cluster.has('configmap/newer')).toBe(true);
    expect(await workspace.run('apply')).toMatch(/warning: .* older than/);
  });
});
