import { setTimeout } from 'node:timers/promises';
import { configMap, kptPackage, namespace } from '../../testing/fixtures.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { Gateway } from '../support/gateway.ts';
import { all, builtIn, hook, job, migration, replaceable, workload } from './objects.ts';

const files = (name, ...texts) => kptPackage(`apps/${name}`, { 'a.yaml': all(...texts) });
const one = (...texts) => files('one', ...texts);
const BRIEFLY = { timeout: '0.2s' };

describeWithCluster('steps that must run once', (cluster) => {
  /** Stands in for the Job controller. */
  async function complete(name) {
    let live;
    while (!(live = await cluster.get(`job/${name}`)) || live.status.conditions)
      await setTimeout(50);
    const time = new Date().toISOString().replace(/\.\d+/, '');
    const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
    const status = { startTime: time, completionTime: time, conditions };
    await cluster.kubectl([
      'patch',
      `job/${name}`,
      '--subresource=status',
      '--type=merge',
      '-p',
      JSON.stringify({ status }),
    ]);
  }

  /** Stands in for the TTL controller, after the Job controller's last event, if there is one. */
  async function remove(name, type?, reason?) {
    while (!(await cluster.has(`job/${name}`))) await setTimeout(50);
    const involvedObject = {
      kind: 'Job',
      namespace: 'default',
      name,
      uid: await cluster.uid(`job/${name}`),
    };
    if (type)
      await cluster.kubectl(
        'create -f -',
        builtIn('v1', 'Event', `${name}.${involvedObject.uid}`, { involvedObject, type, reason }),
      );
    await cluster.kubectl(`delete job/${name} --cascade=background`);
  }
  const withTtl = (name, image?) =>
    migration(name, { image, spec: { ttlSecondsAfterFinished: 0 } });

  test.each([
    ['Normal', 'Completed', false],
    ['Warning', 'FailedIndexes', true],
  ])(
    'a Job that outlasts the timeout and leaves a %s event %s runs again: %s',
    async (type, reason, runsAgain) => {
      const name = reason.toLowerCase();
      const workspace = new Deployment(cluster, one(withTtl(name)));
      await workspace.fails('apply', BRIEFLY);
      await remove(name, type, reason);
      await workspace.run('apply', { wait: false });
      expect(await cluster.has(`job/${name}`)).toBe(runsAgain);
    },
  );

  test.each([
    ['skip', false],
    ['rerun', true],
  ])(
    'one that leaves no sign is no success, until --unknown-jobs=%s',
    async (unknownJobs, runsAgain) => {
      const workspace = new Deployment(cluster, one(withTtl(unknownJobs)));
      const [first] = await Promise.all([workspace.fails('apply'), remove(unknownJobs)]);
      expect(first).toContain('before it was seen to complete');
      expect(await workspace.fails('apply')).toContain('[job-end-unknown]');
      expect(await cluster.has(`job/${unknownJobs}`)).toBe(false);
      await workspace.run('apply', { unknownJobs, wait: false });
      await workspace.run('apply', { wait: false });
      expect(await cluster.has(`job/${unknownJobs}`)).toBe(runsAgain);
    },
  );

  test('reverting a Job that failed does not run the earlier one again', async () => {
    const release = (image) => one(migration('reverted', { image }));
    const workspace = new Deployment(cluster, release('a.invalid/m:1'));
    await Promise.all([workspace.run('apply'), complete('reverted')]);
    await workspace.write(release('a.invalid/m:2')).run('apply', { wait: false });
    const conditions = ['FailureTarget', 'Failed'].map((type) => ({ type, status: 'True' }));
    const status = { startTime: '2026-01-01T00:00:00Z', conditions };
    await cluster.kubectl([
      'patch',
      'job/reverted',
      '--subresource=status',
      '--type=merge',
      '-p',
      JSON.stringify({ status }),
    ]);

    expect(await workspace.write(release('a.invalid/m:1')).run('apply', BRIEFLY)).toContain(
      'reverted deleted',
    );
    await workspace.run('status', { exitCode: true });
    expect(await cluster.has('job/reverted')).toBe(false);
  });

  test('a hook that outlasts the timeout is waited for, and not started again', async () => {
    const workspace = new Deployment(
      cluster,
      one(hook(job('slow'), 'pre-install', 0, 'hook-failed'), configMap('after-slow')),
    );
    await workspace.fails('apply', BRIEFLY);
    const uid = await cluster.uid('job/slow');
    await workspace.fails('apply', BRIEFLY);
    await complete('slow');
    await workspace.run('apply', BRIEFLY);
    expect(await cluster.uid('job/slow')).toBe(uid);
    expect(await cluster.has('configmap/after-slow')).toBe(true);
  });

  test('no Job or hook runs again across a rollback, a revert and a reapply', async () => {
    const release = (n) =>
      one(
        migration('schema', { image: `a.invalid/m:${n}` }),
        hook(job('warm', { image: `a.invalid/w:${n}` }), 'pre-install,pre-upgrade'),
        configMap('version', undefined, { n }),
      );
    const workspace = new Deployment(cluster, {}, { history: 9 });
    for (const n of ['1', '2'])
      await Promise.all([
        workspace.write(release(n)).commit().run('apply'),
        complete('warm'),
        complete('schema'),
      ]);
    const uids = () => Promise.all(['job/schema', 'job/warm'].map((it) => cluster.uid(it)));
    const before = await uids();

    await workspace.run('rollback');
    await workspace.run('apply', { reapply: true, ...BRIEFLY });
    await workspace.run('rollback');
    await workspace.write(release('1')).commit().run('apply', BRIEFLY);
    await workspace.run('diff', { exitCode: true });
    expect(await uids()).toEqual(before);
  });

  test.each([['apply'], ['orphans']])(
    'a Job that has run and gone follows its package, when %s comes first',
    async (first) => {
      const name = `moved-${first}`;
      const workspace = new Deployment(cluster, one(withTtl(name)));
      await Promise.all([workspace.run('apply'), complete(name)]);
      await remove(name);
      workspace.write({ 'apps/one': null, ...files('two', withTtl(name)) });
      await workspace.run(first, { delete: true, ...BRIEFLY });
      await workspace.run('apply', BRIEFLY);
      expect(await cluster.has(`job/${name}`)).toBe(false);
    },
  );

  test('no Job runs again for a branch from before its package moved', async () => {
    const release = (name, n) =>
      files(name, migration('travelled', { image: `a.invalid/m:${n}` }), configMap('luggage'));
    const workspace = new Deployment(cluster, release('one', 1)).commit('old');
    await Promise.all([workspace.run('apply'), complete('travelled')]);
    workspace.write({ 'apps/one': null, ...release('two', 2) }).commit();
    await Promise.all([workspace.run('apply'), complete('travelled')]);
    const uid = await cluster.uid('job/travelled');
    for (const ref of ['old', 'main']) {
      workspace.git('checkout', '--quiet', ref);
      await workspace.run('apply', BRIEFLY);
    }
    expect(await cluster.uid('job/travelled')).toBe(uid);
  });

  test('a first install is checked before its first write, in a new Namespace too', () =>
    Gateway.before(cluster, async (gateway) => {
      const service = builtIn(
        'v1',
        'Service',
        'web',
        { spec: { ports: [{ port: 99999 }] } },
        { namespace: 'fresh' },
      );
      const workspace = new Deployment(
        gateway,
        one(namespace('fresh'), configMap('half', 'fresh'), service),
      );
      expect(await workspace.fails('apply')).toMatch(/refused Service fresh\/web.*99999/);
      expect(gateway.writes).toEqual([]);
    }));

  describe('a replacement', () => {
    const service = (name, nodePort, clusterIP?) =>
      replaceable(
        builtIn('v1', 'Service', name, {
          spec: { type: 'NodePort', clusterIP, ports: [{ port: 80, nodePort }] },
        }),
      );
    const otherIp = async (name) => (await cluster.get(`service/${name}`)).spec.clusterIP;

    test('is refused before it deletes, if another Service has the new address', async () => {
      await cluster.kubectl('create -f -', service('theirs', 30001));
      const workspace = new Deployment(cluster, one(service('ours', 30002)));
      await workspace.run('apply');
      const uid = await cluster.uid('service/ours');
      expect(
        await workspace.write(one(service('ours', 30002, await otherIp('theirs')))).fails('apply'),
      ).toContain('Service default/theirs has');
      expect(await cluster.uid('service/ours')).toBe(uid);
    });

    test('puts the old object back if the new one is refused after all', () =>
      Gateway.before(cluster, async (gateway) => {
        const tier = (value) =>
          one(replaceable(builtIn('scheduling.k8s.io/v1', 'PriorityClass', 'gold', { value })));
        const workspace = new Deployment(gateway, tier(100));
        await workspace.run('apply');
        gateway.intercept = (line) =>
          /^PATCH .*gold/.test(line) && !line.includes('dryRun') && { code: 403, message: 'no' };
        await workspace.write(tier(200)).fails('apply');
        expect((await cluster.get('priorityclass/gold')).value).toBe(100);
        gateway.intercept = () => undefined;
        expect(await workspace.run('apply')).toContain('gold replaced');
        expect((await cluster.get('priorityclass/gold')).value).toBe(200);
      }));
  });
});

describeWithCluster(
  'a replacement that is killed',
  (cluster) => {
    test('still keeps the size of a StatefulSet', () =>
      Gateway.before(cluster, async (gateway) => {
        const store = (serviceName) =>
          one(replaceable(workload('StatefulSet', 'store', { spec: { serviceName } })));
        const workspace = new Deployment(gateway, store('old'));
        await workspace.run('apply', { wait: false });
        await cluster.kubectl('scale statefulset/store --replicas=3');
        const isKilled = (line) =>
          gateway.writes.some((it) => it.startsWith('DELETE')) && !/^(GET|DELETE)/.test(line);
        gateway.intercept = (line) => isKilled(line) && { code: 400 };
        await workspace.write(store('new')).fails('apply', { wait: false });
        expect(await cluster.has('statefulset/store')).toBe(false);

        gateway.intercept = () => undefined;
        await cluster.expireLocks();
        for (const expected of ['1 created', '1 unchanged'])
          expect(await workspace.run('apply', { wait: false })).toContain(expected);
        expect((await cluster.get('statefulset/store')).spec.replicas).toBe(3);
      }));
  },
  { controllers: true },
);
