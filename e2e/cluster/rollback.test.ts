import { configMap, kptPackage } from '../../testing/fixtures.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { all, builtIn, migration, workload } from './objects.ts';

describeWithCluster('rolling back a release', (cluster) => {
  /** `release({ front: '1' })` commits and applies that value for the package `front`. */
  function shop(prefix) {
    const workspace = new Deployment(cluster, {}, { history: 10 });
    const declare = (values, ...others) => {
      for (const [name, value] of Object.entries(values))
        workspace.write(
          kptPackage(`apps/${name}`, {
            'a.yaml': all(configMap(`${prefix}-${name}`, undefined, { value }), ...others),
          }),
        );
      return workspace.commit();
    };
    const release = async (values, ...others) => {
      await declare(values, ...others).run('apply', { wait: false });
      return workspace.git('rev-parse', 'HEAD');
    };
    const values = (...names) =>
      Promise.all(
        names.map(async (name) => (await cluster.get(`configmap/${prefix}-${name}`)).data.value),
      );
    return { workspace, declare, release, values };
  }

  test('passes over every revision that failed', async () => {
    const { workspace, declare, release, values } = shop('failed');
    await release({ a: 'good' });
    for (const a of ['bad', 'worse'])
      await declare({ a }, workload('Deployment', a)).fails('apply', { timeout: '0.2s' });
    await workspace.run('rollback');
    expect(await values('a')).toEqual(['good']);
    expect(await cluster.names('deployments')).toEqual([]);
  });

  test('undoes one release at a time, in the packages that it changed', async () => {
    const { workspace, release, values } = shop('many');
    await release({ front: '1', books: '1' });
    await release({ books: 'fixed' });
    await release({ front: 'broken', added: '1' });
    expect(await workspace.run('rollback')).toMatch(
      /apps-books: Not rolled back: the latest release did not change it/,
    );
    expect(await values('front', 'books', 'added')).toEqual(['1', 'fixed', '1']);
    await workspace.run('rollback', { projects: ['apps-books', 'apps-front'] });
    expect(await values('front', 'books')).toEqual(['1', '1']);
  });

  test('--to-commit gives each package what it ran at that commit', async () => {
    const { workspace, release, values } = shop('named');
    await release({ a: '1', b: '1', c: '1' });
    const toCommit = await release({ a: '2' });
    await release({ a: '3', b: '3' });
    expect(await workspace.run('rollback', { toCommit })).toContain(
      'apps-c: Not rolled back: it runs what it ran',
    );
    expect(await values('a', 'b', 'c')).toEqual(['2', '1', '1']);
    expect(await workspace.run('rollback', { toCommit })).not.toContain('Rolling back');
    expect(await workspace.fails('rollback', { toCommit: 'v9' })).toContain('no commit v9');
  });

  test('--to-commit passes over what had been rolled back by then', async () => {
    const { workspace, declare, release, values } = shop('then');
    await release({ a: '1', b: '1' });
    await release({ a: 'bad' });
    await workspace.run('rollback');
    const projects = ['apps-b'];
    await declare({ b: '3' }).run('apply', { projects });
    const toCommit = workspace.git('rev-parse', 'HEAD');
    await declare({ b: '4' }).run('apply', { projects });
    await workspace.run('rollback', { toCommit });
    expect(await values('a', 'b')).toEqual(['1', '3']);
  });

  test('one run is one release, though a package of it had uncommitted work', async () => {
    const { workspace, declare, release, values } = shop('mixed');
    await release({ a: '1', b: '1' });
    await declare({ a: '2', b: '2' })
      .write({ 'apps/a/local.yaml': configMap('mixed-local') })
      .run('apply');
    await workspace.run('rollback');
    expect(await values('a', 'b')).toEqual(['1', '1']);
  });

  test('a release that undid itself is not mistaken for the one before', async () => {
    const { workspace, declare, release, values } = shop('undone');
    await release({ a: '1', b: '1' });
    await release({ b: 'fixed' });
    const failing = { timeout: '0.2s', rollbackOnFailure: true };
    expect(await declare({ a: 'bad' }, migration('slow')).fails('apply', failing)).toContain(
      'Job default/slow kept',
    );
    expect(await workspace.run('rollback')).toContain('has been undone already');
    expect(await values('a', 'b')).toEqual(['1', 'fixed']);
  });

  test('an apply does not put back what it took away, unless that is fixed or asked for', async () => {
    const { workspace, declare, release, values } = shop('again');
    await release({ a: 'good' });
    await release({ a: 'bad' });
    await workspace.run('rollback');
    workspace.write({ 'README.md': 'x', 'apps/a/other.yaml': configMap('unrelated') }).commit();
    expect(await workspace.clone().fails('apply')).toMatch(
      /again-a, at apps\/a\/a.yaml:1[^]*--reapply/,
    );
    expect(await workspace.run('diff')).toContain('needs --reapply');
    expect(await values('a')).toEqual(['good']);

    await workspace.run('apply', { reapply: true });
    await workspace.run('apply');
    await workspace.run('rollback');
    await declare({ a: 'fixed' }).run('apply');
    expect(await values('a')).toEqual(['fixed']);
  });

  test('names a claim that has grown, and does the rest', async () => {
    const { workspace, release, values } = shop('grown');
    await cluster.kubectl(
      'create -f -',
      builtIn('storage.k8s.io/v1', 'StorageClass', 'roomy', {
        provisioner: 'example.com/none',
        allowVolumeExpansion: true,
      }),
    );
    for (const [a, storage] of [
      ['good', '1Gi'],
      ['bad', '2Gi'],
    ]) {
      const spec = {
        accessModes: ['ReadWriteOnce'],
        storageClassName: 'roomy',
        resources: { requests: { storage } },
      };
      await release({ a }, builtIn('v1', 'PersistentVolumeClaim', 'attic', { spec }));
      const status = { phase: 'Bound', capacity: { storage } };
      await cluster.kubectl([
        'patch',
        'pvc/attic',
        '--subresource=status',
        '--type=merge',
        '-p',
        JSON.stringify({ status }),
      ]);
    }
    expect(await workspace.run('rollback')).toMatch(/attic kept \(it cannot be put back/);
    expect(await values('a')).toEqual(['good']);
  });

  test('a package that was moved keeps its history, which marks uncommitted work', async () => {
    const { workspace, release, values } = shop('moved');
    await release({ a: 'first' });
    workspace.write({
      'apps/a': null,
      ...kptPackage('apps/b', { 'a.yaml': configMap('moved-a', undefined, { value: 'second' }) }),
    });
    await workspace.run('apply');
    expect(await workspace.run('history')).toMatch(
      /^1 +\S+ +\w{12} +deployed.*\n2 +\S+ +\w{12}\+uncommitted /m,
    );
    await workspace.run('rollback');
    expect(await values('a')).toEqual(['first']);
  });
});
