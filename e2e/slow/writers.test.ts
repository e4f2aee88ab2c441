import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import {
  ENVIRONMENTS,
  RepositoryModel,
  histories,
} from '../../packages/nx-kpt/src/deploy/testing/histories.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { configMap, kptPackage, kptfile } from '../../testing/fixtures.ts';
import { Gateway } from '../support/gateway.ts';
import { isRunning, until } from '../../testing/processes.ts';
import { all, workload } from '../cluster/objects.ts';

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
      await Promise.all(versions.map((workspace) => workspace.nx('apply apps-one')));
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

  /** Writes the model as packages. The objects that are not shared get their names from a setter. */
  function checkOut(workspace, model, namespace, hidden) {
    workspace.git('sparse-checkout', 'disable');
    workspace.write({ apps: null });
    for (const folder of model.folders) {
      workspace.write(kptPackage(`apps/${folder}`, {}, { values: { env: 'none' } }));
      for (const it of ENVIRONMENTS)
        workspace.write({ [`apps/${folder}/setters.${it}.yaml`]: `env: ${it}\n` });
    }
    for (const [name, { folder, value }] of model.objects) {
      const marker = RepositoryModel.isShared(name) ? '' : ` # kpt-set: ${name}-\${env}`;
      const text = configMap(name, namespace, { value }).replace(
        `name: ${name}`,
        (it) => it + marker,
      );
      workspace.write({ [`apps/${folder}/${name}.yaml`]: text });
    }
    workspace.commit();
    if (hidden) workspace.git('sparse-checkout', 'set', '--no-cone', '/*', `!${hidden}.yaml`);
  }

  /** Plays a history in a namespace of its own. `execute` runs one target. */
  const play = (history, namespace, execute) =>
    Gateway.before(cluster, async (gateway) => {
      await cluster.kubectl(`create namespace ${namespace}`);
      const model = new RepositoryModel();
      const environments = Object.fromEntries(ENVIRONMENTS.map((it) => [it, {}]));
      const workspace = new Deployment(
        gateway,
        { 'apps/a/Kptfile': kptfile('a') },
        { environments },
      ).commit();
      const settle = ENVIRONMENTS.flatMap((environment) =>
        ['apply', 'orphans'].map((type) => ({ type, environment })),
      );

      for (const step of [...history, ...settle]) {
        if (model.edit(step)) continue;
        const { type, environment, folders = [...model.folders], hidden, killedAfter } = step;
        const projects = folders.filter((it) => model.folders.has(it)).map((it) => `apps-${it}`);
        if (projects.length === 0) continue;
        checkOut(workspace, model, namespace, hidden);
        gateway.requests = [];
        gateway.intercept = () =>
          gateway.writes.length > (killedAfter ?? Infinity) && { code: 400 };
        await execute(workspace, type, projects, environment);
        if (typeof killedAfter === 'number') await cluster.expireLocks();

        const deleted = gateway.requests.flatMap(
          (line) => /^DELETE .*configmaps\/(.*)/.exec(line)?.[1] ?? [],
        );
        expect(deleted.filter((name) => name in model.declared(...ENVIRONMENTS))).toEqual([]);
      }
      const { items } = await cluster.get('configmaps', namespace);
      const values = Object.fromEntries(
        items.map(({ metadata, data }) => [metadata.name, data.value]),
      );
      expect(values).toEqual(model.declared(...ENVIRONMENTS));
    });

  const samples = fc
    .sample(histories(9), { seed: 12, numRuns: 40 })
    .filter(({ length }) => length > 6);

  test.each([0, 1, 2])('random history %i deletes nothing declared, and converges', (index) =>
    play(samples[index], `history-${index}`, (workspace, target, projects, environment) =>
      workspace.attempt(target, { projects, environment, allowEmpty: true, delete: true }),
    ),
  );

  test('so does one through nx with its daemon on', async () => {
    const daemon = { NX_DAEMON: 'true' };
    let started;
    try {
      await play(samples[3], 'history-daemon', (workspace, target, projects, environment) => {
        started = workspace;
        const flags = `-p ${projects.join()} -c ${environment} --allow-empty --delete`;
        return workspace.start(`run-many -t ${target} ${flags}`, daemon);
      });
    } finally {
      await started?.start('daemon --stop', daemon);
    }
  }, 300_000);
});
