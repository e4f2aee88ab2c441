import fc from 'fast-check';
import {
  ENVIRONMENTS,
  RepositoryModel,
  histories,
} from '../../packages/nx-kpt/src/deploy/testing/histories.ts';
import { configMap, kptPackage, kptfile } from '../../testing/fixtures.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { Gateway } from '../support/gateway.ts';

describeWithCluster('seeded histories', (cluster) => {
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
