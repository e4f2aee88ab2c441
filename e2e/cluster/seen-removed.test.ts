import { configMap, kptPackage } from '../../testing/fixtures.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { Gateway } from '../support/gateway.ts';
import { all, secret } from './objects.ts';

describeWithCluster('a checkout deletes only what it has seen removed', (cluster) => {
  /** A committed package with one object. `added` is a file with a second, named `name`. */
  function shop(name, options?) {
    const workspace = new Deployment(
      cluster,
      kptPackage('apps/a', { 'base.yaml': configMap(`${name}-base`) }),
      options,
    ).commit();
    const [added, removed] = [
      { 'apps/a/extra.yaml': configMap(name) },
      { 'apps/a/extra.yaml': null },
    ];
    return { workspace, added, removed, exists: () => cluster.has(`configmap/${name}`) };
  }
  const checkOut = (workspace, ...args) => workspace.git('checkout', '--quiet', ...args);
  const squash = (workspace) => {
    checkOut(workspace, 'main');
    workspace.git('merge', '--quiet', '--squash', 'feature');
    workspace.commit().git('branch', '--delete', '--force', 'feature');
  };

  test('a stale branch keeps what main added, in every run, until it is forced', async () => {
    const { workspace, added, exists } = shop('stale');
    workspace.git('branch', 'feature');
    await workspace.write(added).commit().run('apply');
    checkOut(workspace, 'feature');
    const first = await workspace.write({ 'README.md': 'x' }).commit().run('apply');
    expect(first).toMatch(/stale kept .*has not seen it removed; --force-prune/);
    expect(first).toMatch(/warning: .* older than the commit last applied/);
    expect(await workspace.commit().run('apply')).toContain('stale kept');
    expect(await workspace.run('apply', { pruneProtected: true, adopt: true })).toContain(
      'stale kept',
    );
    await workspace.run('apply', { forcePrune: true });
    expect(await exists()).toBe(false);
  });

  test('what a stale branch kept is pruned once main removes it', async () => {
    const { workspace, added, removed, exists } = shop('later');
    const stale = workspace.clone();
    await workspace.write(added).commit().run('apply');
    expect(await stale.fails('apply', { refuseOlder: true })).toContain('[commit-older]');
    await stale.run('apply');
    expect(await exists()).toBe(true);
    await workspace.write(removed).commit().clone().run('apply');
    expect(await exists()).toBe(false);
  });

  test('a branch that saw an earlier removal keeps what main has brought back', async () => {
    const { workspace, added, removed, exists } = shop('back');
    const stale = workspace.write(added).commit().write(removed).commit().clone();
    await workspace.write(added).commit().run('apply');
    await stale.commit().run('apply');
    expect(await exists()).toBe(true);
  });

  test('--prune=false does not make an object its own', async () => {
    const { workspace, added, exists } = shop('unpruned');
    const stale = workspace.clone();
    await workspace.write(added).commit().run('apply');
    await stale.run('apply', { prune: false });
    await stale.run('apply');
    expect(await exists()).toBe(true);
  });

  test('a clone keeps what came from an ignored file, and prunes what was committed', async () => {
    const { workspace, added, removed, exists } = shop('committed');
    workspace.write({ ...added, 'apps/a/.gitignore': 'local.yaml\n' }).commit();
    await workspace
      .write({ 'apps/a/local.yaml': secret('laptop', { key: 'only-copy' }) })
      .run('apply');
    expect(await workspace.run('status')).toContain('with uncommitted changes');

    const clone = workspace.write(removed).commit().clone();
    expect(await clone.run('apply')).toMatch(/laptop kept .*uncommitted work/);
    expect(await clone.run('status')).not.toContain('uncommitted');
    expect([await exists(), await cluster.has('secret/laptop')]).toEqual([false, true]);
    await workspace.write({ 'apps/a/local.yaml': null }).run('apply');
    expect(await cluster.has('secret/laptop')).toBe(false);
  });

  test('work that was applied and then committed to another branch is kept', async () => {
    const { workspace, added, exists } = shop('branched');
    await workspace.write(added).run('apply');
    checkOut(workspace, '-b', 'feature');
    checkOut(workspace.commit(), 'main');
    await workspace.run('apply');
    expect(await exists()).toBe(true);
  });

  test('work that was applied, and that only a remote branch has by now, is kept', async () => {
    const { workspace, added, exists } = shop('pushed');
    await workspace.write(added).run('apply');
    workspace.commit().git('update-ref', 'refs/remotes/origin/main', 'HEAD');
    workspace.git('reset', '--quiet', '--hard', 'HEAD~1');
    await workspace.run('apply');
    expect(await exists()).toBe(true);
  });

  test("a branch that was reset to before main's commit has not rewritten it", async () => {
    const { workspace, added, exists } = shop('hotfix');
    await workspace.write(added).commit().run('apply');
    checkOut(workspace, '-b', 'hotfix');
    workspace.git('reset', '--quiet', '--hard', 'HEAD~1');
    await workspace.write({ 'README.md': 'x' }).commit().run('apply');
    expect(await exists()).toBe(true);
  });

  test.each([
    [
      'an amend of a detached HEAD',
      async ({ workspace, added, removed }) => {
        checkOut(workspace, '--detach');
        await workspace.write(added).commit().run('apply');
        workspace.write(removed).git('commit', '--all', '--amend', '--allow-empty', '--no-edit');
        return workspace;
      },
    ],
    [
      'a revert, in a fresh clone',
      async ({ workspace, added }) => {
        await workspace.write(added).commit().run('apply');
        workspace.git('revert', '--no-edit', 'HEAD');
        return workspace.clone();
      },
    ],
    [
      'an amend',
      async ({ workspace, added, removed }) => {
        await workspace.write(added).commit().run('apply');
        workspace.write(removed).git('commit', '--all', '--amend', '--allow-empty', '--no-edit');
        return workspace;
      },
    ],
    [
      'a rebase, in a fresh clone',
      async ({ workspace, added, removed }) => {
        checkOut(workspace, '-b', 'feature');
        await workspace.write(added).commit().run('apply');
        checkOut(workspace, 'main');
        checkOut(workspace.write({ 'README.md': 'x' }).commit(), 'feature');
        workspace.git('rebase', '--quiet', 'main');
        return workspace.write(removed).commit().clone();
      },
    ],
    [
      'a squash merge, in a fresh clone',
      async ({ workspace, added, removed }) => {
        checkOut(workspace, '-b', 'feature');
        await workspace.write(added).commit().write({ 'README.md': 'x' }).commit().run('apply');
        squash(workspace);
        return workspace.write(removed).commit().commit().clone();
      },
    ],
    [
      'a squashed removal, in a fresh clone',
      async ({ workspace, added, removed }) => {
        checkOut(workspace.write(added).commit(), '-b', 'feature');
        await workspace.write({ 'README.md': 'x' }).commit().run('apply');
        squash(workspace.write(removed).commit());
        return workspace.clone();
      },
    ],
    [
      'a file that was never committed',
      async ({ workspace, added, removed }) => {
        await workspace.write(added).run('apply');
        return workspace.write(removed);
      },
    ],
    [
      'a file that was applied before it was committed, in a fresh clone',
      async ({ workspace, added, removed }) => {
        await workspace.write(added).run('apply');
        return workspace.commit().write(removed).commit().clone();
      },
    ],
  ])('no flag is needed after %s', async (title, prepare) => {
    const setting = shop(title.toLowerCase().replace(/\W+/g, '-'));
    const output = await (await prepare(setting)).run('apply');
    expect(output).toContain('1 pruned');
    expect(output).not.toContain('warning');
    expect(await setting.exists()).toBe(false);
  });

  test('destroy from a stale branch deletes nothing, until it is forced', async () => {
    const { workspace, added, exists } = shop('undestroyed');
    const stale = workspace.clone();
    await workspace.write(added).commit().run('apply');
    expect(await stale.fails('destroy', { confirm: true })).toContain('this checkout is older');
    expect(await exists()).toBe(true);
    await stale.run('destroy', { confirm: true, forcePrune: true });
    expect(await exists()).toBe(false);
  });

  test('two repositories from one template are told apart by their remotes', async () => {
    const { workspace, added, removed, exists } = shop('template');
    const second = workspace.write(added).commit().clone();
    workspace.git('remote', 'add', 'origin', 'git@git.invalid:acme/first.git');
    second.git('remote', 'set-url', 'origin', 'https://git.invalid/acme/second');
    await workspace.run('apply');
    expect(await second.write(removed).commit().run('apply')).toContain(
      'a clone with other remotes',
    );
    expect(await workspace.fails('apply')).toContain('[inventory-foreign]');
    expect(await exists()).toBe(true);

    second.git('remote', 'set-url', 'origin', 'https://ada@git.invalid/acme/First/');
    await second.run('apply');
    expect(await exists()).toBe(false);
  });

  test("under an earlier release's inventory, a clone prunes only what git once had", async () => {
    const { workspace, added, removed, exists } = shop('upgraded');
    workspace.write({ ...added, 'apps/a/.gitignore': 'local.yaml\n' }).commit();
    await workspace.write({ 'apps/a/local.yaml': configMap('upgraded-local') }).run('apply');
    const id = (await cluster.get('configmap/upgraded')).metadata.annotations[
      'config.k8s.io/owning-inventory'
    ];
    const newer = ['ancestors', 'repository', 'uncommitted', 'folder', 'context', 'namespace'];
    await cluster.kubectl([
      'annotate',
      `resourcegroup/${id}`,
      ...newer.map((it) => `nx-kpt.dev/${it}-`),
    ]);
    await workspace.write(removed).commit().clone().run('apply');
    expect([await exists(), await cluster.has('configmap/upgraded-local')]).toEqual([false, true]);
  });

  test('a shallow clone says what it needs', async () => {
    const { workspace, added, removed, exists } = shop('shallow');
    await workspace.write(added).commit().run('apply');
    const clone = workspace.write(removed).commit().clone('--depth=1');
    expect(await clone.run('apply')).toMatch(/shallow kept .*git fetch --unshallow/);
    clone.git('fetch', '--quiet', '--unshallow');
    await clone.run('apply');
    expect(await exists()).toBe(false);
  });

  test('a second repository of the same name deletes nothing', async () => {
    const { workspace, added, exists } = shop('first', { workspaceId: 'acme' });
    await workspace
      .write({ ...added, ...kptPackage('apps/b', { 'b.yaml': configMap('ledger') }) })
      .commit()
      .run('apply');
    const second = shop('second', { workspaceId: 'acme' }).workspace;
    expect(await second.fails('apply')).toMatch(/another git repository[^]*workspaceId/);
    expect(await second.fails('destroy', { confirm: true })).toContain('[inventory-foreign]');
    expect(await second.run('orphans', { delete: true, forcePrune: true })).toContain(
      'No orphans.',
    );
    expect(await second.run('apply', { adopt: true })).toContain('first kept (another repository');
    await second.run('apply');
    expect([await exists(), await cluster.has('configmap/ledger')]).toEqual([true, true]);
  });

  test("a stale branch keeps main's new package and environment", async () => {
    const workspace = shop('scoped', { environments: { staging: {} } }).workspace;
    const stale = workspace.clone();
    workspace.edit('nx.json', '"staging"', '"prod": {}, "staging"');
    const only = (environment) =>
      kptPackage(
        `apps/${environment}`,
        { 'a.yaml': configMap(`in-${environment}`) },
        { annotations: { 'nx-kpt.dev/environments': environment } },
      );
    workspace.write({ ...only('prod'), ...only('staging') }).commit();
    for (const environment of ['staging', 'prod']) await workspace.run('apply', { environment });

    const orphans = { environment: 'staging', delete: true };
    expect(await stale.fails('orphans', orphans)).toMatch(
      /--removed-environment=prod[^]*in-staging kept/,
    );
    await stale.fails('orphans', { ...orphans, removedEnvironment: 'prod' });
    await stale.run('orphans', { ...orphans, forcePrune: true });
    expect([
      await cluster.has('configmap/in-staging'),
      await cluster.has('configmap/in-prod'),
    ]).toEqual([false, true]);
  });

  test('a list that expires between two pages is read again', () =>
    Gateway.before(cluster, async (gateway) => {
      const workspace = new Deployment(
        gateway,
        kptPackage('apps/a', { 'a.yaml': all(configMap('paged'), configMap('expired')) }),
      );
      await workspace.run('apply');
      let expiries = 2;
      gateway.intercept = (line) =>
        /^GET .*resourcegroups\?/.test(line) && expiries-- > 0 && { code: 410, reason: 'Expired' };
      expect(await workspace.write({ 'apps/a/a.yaml': configMap('paged') }).run('apply')).toContain(
        'expired pruned',
      );
    }));
});
