import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { configMap, kptPackage, namespace } from '../../testing/fixtures.ts';
import { AgeKey } from '../../testing/sops.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { Gateway } from '../support/gateway.ts';
import { all, claim, secret, workload } from './objects.ts';

/** No Pod runs here, so a Deployment is never ready, and an apply that waits for one fails. */
const FAILING = { timeout: '0.3s' };

describeWithCluster(
  'history and rollback',
  (cluster) => {
    /** A workspace with one package. Its objects and its inventory are in the namespace `name`. */
    function shop(name, options = { history: 10 }, server = cluster) {
      const workspace = new Deployment(server, {}, { inventoryNamespace: name, ...options });
      const declare = (...texts) =>
        workspace.write(kptPackage('apps/shop', { 'a.yaml': all(namespace(name), ...texts) }));
      const release = (value, ...others) => {
        declare(configMap('settings', name, { value }), ...others);
        return workspace.run('apply');
      };
      const value = async () => (await cluster.get('configmap/settings', name)).data.value;
      const rows = async () =>
        (await workspace.run('history')).match(/^\d+ {2}.*/gm)?.map((it) => it.split(/ {2,}/)) ??
        [];
      const outcomes = async () => (await rows()).map((row) => `${row[0]} ${row[3]}`);
      const inName = (text) => text.replace(/^metadata:\n/m, `$&  namespace: ${name}\n`);
      const web = (options?) => inName(workload('Deployment', 'web', options));
      return { workspace, declare, release, value, rows, outcomes, inName, web };
    }

    test('a rollback needs none of the old files, restores what was pruned and prunes what is new', async () => {
      const { workspace, declare, value, rows } = shop('back');
      workspace.git('init', '--quiet');
      const commit = (...texts) =>
        declare(...texts)
          .commit()
          .git('rev-parse', 'HEAD');
      const first = commit(configMap('settings', 'back', { value: '1' }), configMap('old', 'back'));
      await workspace.run('apply');
      await workspace.run('apply');
      const second = commit(
        configMap('settings', 'back', { value: '2' }),
        configMap('new', 'back'),
      );
      await workspace.run('apply');

      const preview = await workspace.run('rollback', { dryRun: true });
      expect(preview).toContain('1 created, 1 changed, 1 unchanged, 1 pruned (dry run)');
      expect(await value()).toBe('2');
      expect(await workspace.run('rollback')).toContain(
        `Rolling back to revision 1, of commit ${first.slice(0, 12)}.`,
      );
      expect(await value()).toBe('1');
      expect(await cluster.names('configmaps', 'back')).toEqual(['old', 'settings']);
      const [inventory] = (await cluster.get('resourcegroups', 'back')).items;
      expect(inventory.metadata.annotations['nx-kpt.dev/commit']).toBe(first);

      declare('kind: [broken\n');
      await workspace.run('rollback', { to: 2 });
      expect(await cluster.names('configmaps', 'back')).toEqual(['new', 'settings']);
      const time = expect.stringMatching(/^\d{4}-.*Z$/);
      expect(await rows()).toEqual([
        ['1', time, first.slice(0, 12), 'deployed', 'apply'],
        ['2', time, second.slice(0, 12), 'deployed', 'apply'],
        ['3', time, first.slice(0, 12), 'deployed', 'rollback to 1'],
        ['4', time, second.slice(0, 12), 'deployed', 'rollback to 2'],
      ]);
      expect(await workspace.fails('rollback', { to: 9 })).toContain('has: 1, 2, 3, 4.');
    });

    test('a rollback needs no variable, and meets the guards of an apply', async () => {
      const { workspace, release, value, inName } = shop('guarded');
      await release('1');
      expect(await workspace.fails('rollback')).toContain('there is no earlier revision');
      workspace.write({ 'apps/shop/claim.yaml': inName(claim('data')) });
      await workspace.run('apply', { wait: false });
      workspace.edit(
        'apps/shop/Kptfile',
        '  annotations:\n',
        '  annotations:\n    nx-kpt.dev/from-env: tag=UNSET_TAG\n',
      );
      expect(await workspace.fails('render')).toContain('UNSET_TAG');
      expect(await workspace.run('rollback')).toMatch(/data kept .*--prune-protected/);
      expect(await cluster.has('pvc/data', 'guarded')).toBe(true);
      await workspace.run('rollback', { to: 1, pruneProtected: true });
      expect(await cluster.has('pvc/data', 'guarded')).toBe(false);
      expect(await value()).toBe('1');
    });

    test('failures are recorded, and never push out the last good revision', async () => {
      const { workspace, declare, release, outcomes, web } = shop('bounded', { history: 2 });
      await release('1');
      for (const replicas of [1, 2, 3]) {
        declare(web({ spec: { replicas } }));
        await workspace.fails('apply', FAILING);
      }
      expect(await outcomes()).toEqual(['1 deployed', '4 failed']);
      await workspace.run('apply', { wait: false, prune: false });
      expect(await outcomes()).toEqual(['1 deployed', '4 deployed']);
      await release('2');
      expect(await outcomes()).toEqual(['4 deployed', '5 deployed']);
      expect(await cluster.names('secrets', 'bounded')).toHaveLength(2);
    });

    test('turning it on records what is already deployed', async () => {
      const { workspace, release, outcomes } = shop('late', {});
      await release('1');
      expect(await cluster.names('secrets', 'late')).toEqual([]);
      workspace.edit('nx.json', '"inventoryNamespace"', '"history": 3, "inventoryNamespace"');
      await workspace.run('apply');
      expect(await outcomes()).toEqual(['1 deployed']);
    });

    test('a revision may be larger than a Secret, and goes with destroy or with its orphan', async () => {
      const { workspace, release, value } = shop('large');
      const noise = (name) =>
        configMap(name, 'large', { a: randomBytes(500_000).toString('base64') });
      await release('1', noise('a'), noise('b'));
      const { data } = await cluster.get('configmap/b', 'large');
      await release('2');
      expect(await cluster.names('secrets', 'large')).toHaveLength(3);
      await workspace.run('rollback');
      expect(await value()).toBe('1');
      expect((await cluster.get('configmap/b', 'large')).data).toEqual(data);

      // The Namespace moves to another package, so that it does not take the revisions along.
      rmSync(workspace.path('apps/shop'), { recursive: true });
      workspace.write(kptPackage('apps/other', { 'a.yaml': namespace('large') }));
      await workspace.run('apply', { inventoryNamespace: 'default' });
      await workspace.run('orphans', { delete: true });
      expect(await cluster.names('secrets', 'large')).toEqual([]);
      expect(await cluster.names('secrets')).toHaveLength(1);
      await workspace.run('destroy', { confirm: true, inventoryNamespace: 'default' });
      expect(await cluster.names('secrets')).toEqual([]);
    });

    test('history does not keep its Namespace from being destroyed', async () => {
      const { workspace, release } = shop('gone');
      await release('1');
      expect(await workspace.run('destroy', { confirm: true })).toContain('Namespace gone deleted');
    });

    test('SOPS content stays encrypted, and a rollback decrypts it', async () => {
      const key = new AgeKey();
      const { workspace, release, inName } = shop('sealed');
      for (const password of ['first-password', 'second-password']) {
        workspace.write({
          '.env': `SOPS_AGE_KEY_FILE=${key.file}\n`,
          'apps/shop/login.yaml': key.encrypt(inName(secret('login', { password }))),
        });
        await release('1');
      }
      const [{ data }] = (await cluster.get('secrets', 'sealed')).items.filter(({ metadata }) =>
        metadata.name.endsWith('.v1'),
      );
      const stored = gunzipSync(Buffer.from(data.content, 'base64')).toString();
      expect(stored).toContain('password: ENC[');
      expect(stored).not.toMatch(new RegExp(`first-password|${btoa('first-password')}`));

      rmSync(workspace.path('apps/shop/login.yaml'));
      expect(await workspace.run('rollback')).not.toContain('first-password');
      expect(atob((await cluster.get('secret/login', 'sealed')).data.password)).toBe(
        'first-password',
      );
    });

    test.each([0, 5])('--rollback-on-failure undoes the run, with history %i', async (history) => {
      const name = `atomic-${history}`;
      const { workspace, declare, value, outcomes, inName, web } = shop(name, { history });
      const env = (...names) => names.map((it) => ({ name: it, value: it }));
      const settings = (data) => configMap('settings', name, data);
      declare(
        settings({ value: '1' }),
        configMap('old', name),
        web({ container: { env: env('A', 'B') } }),
      );
      await workspace.run('apply', { wait: false });
      await cluster.kubectl(`label deployment/web -n ${name} --field-manager=operator by=operator`);
      const before = await cluster.get('deployment/web', name);

      declare(
        settings({ value: '2', added: 'x' }),
        configMap('new', name),
        inName(claim('data')),
        web({
          spec: { replicas: 3 },
          container: { image: 'example.invalid/app:2', env: env('C', 'B') },
        }),
      );
      const output = await workspace.fails('apply', { ...FAILING, rollbackOnFailure: true });
      expect(output).toMatch(/timed out[^]*was rolled back to its state before this run/);
      const after = await cluster.get('deployment/web', name);
      expect([after.metadata.uid, after.metadata.labels, after.spec]).toEqual([
        before.metadata.uid,
        before.metadata.labels,
        before.spec,
      ]);
      expect((await cluster.get('configmap/settings', name)).data).toEqual({ value: '1' });
      expect(await cluster.has('pvc/data', name)).toBe(false);
      expect(await cluster.names('configmaps', name)).toEqual(['old', 'settings']);
      expect(await cluster.inventories(workspace)).toEqual({
        'apps-shop': [name, 'old', 'settings', 'web'],
      });
      expect(await value()).toBe('1');
      expect(await outcomes()).toEqual(history ? ['1 deployed', '2 rolled back'] : []);
    });

    test('--rollback-on-failure of a first apply keeps only what it adopted, as it was', async () => {
      const { workspace, declare, value, web } = shop('first', { inventoryNamespace: 'default' });
      await cluster.kubectl('create namespace first');
      await cluster.kubectl('create configmap settings -n first --from-literal=value=theirs');
      declare(configMap('settings', 'first', { value: 'ours' }), web());
      await workspace.fails('apply', { ...FAILING, adopt: true, rollbackOnFailure: true });
      expect(await cluster.names('deployments', 'first')).toEqual([]);
      expect(await value()).toBe('theirs');
    });

    test('a run that may not store its revision changes no object, and can still destroy', () =>
      Gateway.before(cluster, async (gateway) => {
        const { workspace, declare, release, value } = shop('denied', { history: 3 }, gateway);
        await release('1');
        gateway.intercept = (line) => line.includes('/secrets') && { code: 403, message: 'no' };
        declare(configMap('settings', 'denied', { value: '2' }));
        expect(await workspace.fails('apply')).toContain('[history-forbidden]');
        expect(await value()).toBe('1');
        await workspace.run('destroy', { confirm: true });
      }));

    test('--rollback-on-failure brings back what the run had pruned', () =>
      Gateway.before(cluster, async (gateway) => {
        const { workspace, declare, release } = shop('halfway', {}, gateway);
        await release('1', configMap('pruned', 'halfway', { old: 'x' }));
        gateway.intercept = (line) =>
          /^DELETE .*settings/.test(line) && { code: 403, message: 'no' };
        declare();
        await workspace.fails('apply', { rollbackOnFailure: true });
        expect(gateway.writes).toContainEqual(expect.stringMatching(/^DELETE .*pruned/));
        expect((await cluster.get('configmap/pruned', 'halfway')).data).toEqual({ old: 'x' });
      }));

    test('--rollback-on-failure leaves alone what another run has applied since', () =>
      Gateway.before(cluster, async (gateway) => {
        const { workspace, declare, release, value, web } = shop('overtaken', {}, gateway);
        await release('1');
        declare(configMap('settings', 'overtaken', { value: '2' }), web());
        gateway.intercept = async (line) => {
          const hasWritten = gateway.writes.some((it) => it.includes('/deployments/'));
          if (hasWritten && line.includes('v1alpha1/resourcegroups?'))
            await cluster.kubectl(
              'annotate resourcegroups --all -n overtaken --overwrite nx-kpt.dev/commit=abc',
            );
        };
        const output = await workspace.fails('apply', { ...FAILING, rollbackOnFailure: true });
        expect(output).toContain('another run has applied the package since');
        expect(await value()).toBe('2');
      }));
  },
  { programs: ['sops', 'age-keygen'] },
);
