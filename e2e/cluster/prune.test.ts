import { readFileSync, renameSync } from 'node:fs';
import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { configMap, kptPackage, kptfile, manifest, namespace } from '../../testing/fixtures.ts';
import { OWNER, all, annotated, claim, resourceGroup, widget, widgetCrd } from './objects.ts';

describeWithCluster('pruning', (cluster) => {
  /** A package for each entry of `{ name: { file: text } }`, all applied. */
  async function applied(packages) {
    const files = Object.entries(packages).map(([name, it]) => kptPackage(`apps/${name}`, it));
    const workspace = new Deployment(cluster, Object.assign({}, ...files));
    await workspace.run('apply', { wait: false });
    return workspace;
  }

  /** `from` has the object and one more; `to` has one of its own. */
  const pair = (name) =>
    applied({
      from: { 'moved.yaml': configMap(name), 'own.yaml': configMap(`${name}-from`) },
      to: { 'own.yaml': configMap(`${name}-to`) },
    });

  test('deletes what left the package, unless told not to', async () => {
    const workspace = await pair('dropped');
    workspace.write({ 'apps/from/moved.yaml': null });
    await workspace.run('apply', { prune: false });
    expect(await workspace.run('apply', { dryRun: true })).toContain('default/dropped pruned');
    expect(await cluster.has('configmap/dropped')).toBe(true);

    expect(await workspace.run('apply')).toContain('ConfigMap default/dropped pruned');
    expect(await cluster.has('configmap/dropped')).toBe(false);
    expect((await cluster.inventories(workspace))['apps-from']).toEqual(['dropped-from']);
  });

  test.each([
    ['both', [['apps-from', 'apps-to']]],
    ['giver', [['apps-from']]],
    ['taker', [['apps-to']]],
    ['giver-then-taker', [['apps-from'], ['apps-to']]],
    ['taker-then-giver', [['apps-to'], ['apps-from']]],
  ])('hands a moved object over with its UID, applying %s', async (name, runs) => {
    const workspace = await pair(name);
    const before = await cluster.get(`configmap/${name}`);
    workspace.write({ 'apps/from/moved.yaml': null, 'apps/to/moved.yaml': configMap(name) });
    for (const projects of runs) await workspace.run('apply', { projects });

    const { metadata } = await cluster.get(`configmap/${name}`);
    expect(metadata.uid).toBe(before.metadata.uid);
    expect(metadata.annotations[OWNER]).toContain('apps-to');
    expect(await cluster.inventories(workspace)).toEqual({
      'apps-from': [`${name}-from`],
      'apps-to': [name, `${name}-to`],
    });
  });

  const upstream = { type: 'git', git: { repo: '/nowhere', directory: '/', ref: 'main' } };
  test.each([
    ['broken', { 'apps/to/moved.yaml': `${configMap('broken')}  oops: [\n` }],
    ['unpulled', { 'apps/to/own.yaml': null, 'apps/to/Kptfile': kptfile('to', { upstream }) }],
  ])('keeps an object that a neighbour which is %s may declare', async (name, files) => {
    const workspace = await pair(name);
    workspace.write({ 'apps/from/moved.yaml': null, ...files });
    const output = await workspace.run('apply', { projects: ['apps-from'] });
    expect(output).toContain(`${name} kept (apps-to is broken or not pulled`);
    expect(await cluster.has(`configmap/${name}`)).toBe(true);
    expect((await cluster.inventories(workspace))['apps-from']).toContain(name);
  });

  test('follows a package that was renamed, and leaves no inventory behind', async () => {
    const workspace = await applied({ old: { 'a.yaml': configMap('renamed') } });
    const uid = await cluster.uid('configmap/renamed');
    renameSync(workspace.path('apps/old'), workspace.path('apps/new'));
    expect(await workspace.run('apply')).not.toContain('warning');
    expect(await cluster.uid('configmap/renamed')).toBe(uid);
    expect(await cluster.inventories(workspace)).toEqual({ 'apps-new': ['renamed'] });
  });

  test('is not called an orphan when a later batch of the run takes it over', async () => {
    const workspace = await applied({
      base: { 'a.yaml': configMap('earlier') },
      old: { 'a.yaml': configMap('later') },
    });
    renameSync(workspace.path('apps/old'), workspace.path('apps/new'));
    const batch = ['apps-base'];
    expect(await workspace.run('apply', { batch })).not.toContain('warning');
    expect(await workspace.run('apply', { projects: batch })).toContain(
      'no longer deploys apps-old',
    );
  });

  test('follows its inventory to another namespace', async () => {
    const workspace = await pair('rehoused');
    workspace.write({ 'apps/from/moved.yaml': null });
    await workspace.run('apply', { inventoryNamespace: 'inventories' });
    expect(await cluster.has('configmap/rehoused')).toBe(false);
    expect(await cluster.names('resourcegroups', 'inventories')).toHaveLength(2);
    expect(await cluster.inventories(workspace)).toEqual({
      'apps-from': ['rehoused-from'],
      'apps-to': ['rehoused-to'],
    });
  });

  test('keeps an object when only the namespace of the context has changed', async () => {
    const workspace = await applied({ one: { 'a.yaml': configMap('unplaced') } });
    const kubeconfig = JSON.parse(readFileSync(cluster.plane.kubeconfig, 'utf8'));
    kubeconfig.contexts[0].context.namespace = 'kube-public';
    workspace.write({ kubeconfig }).env.KUBECONFIG = workspace.path('kubeconfig');
    expect(await workspace.run('apply')).toContain('ConfigMap default/unplaced kept');

    workspace.write({ 'apps/one/a.yaml': configMap('unplaced', 'kube-public') });
    expect(await workspace.run('apply')).toContain('ConfigMap default/unplaced pruned');
  });

  test('prunes nothing after a failed apply', async () => {
    const workspace = await pair('valid');
    workspace.write({ 'apps/from/moved.yaml': configMap('Not_Valid') });
    expect(await workspace.fails('apply')).toMatch(/apps\/from\/moved.yaml:1: .*Not_Valid/);
    expect(await cluster.has('configmap/valid')).toBe(true);

    workspace.write({ 'apps/from/moved.yaml': configMap('valid') });
    await workspace.run('apply');
    expect((await cluster.inventories(workspace))['apps-from']).toEqual(['valid', 'valid-from']);
  });

  test('empties a package only with --allow-empty', async () => {
    const workspace = await applied({ one: { 'a.yaml': configMap('last') } });
    workspace.write({ 'apps/one/a.yaml': null });
    expect(await workspace.fails('apply')).toContain('--allow-empty');
    expect(await cluster.has('configmap/last')).toBe(true);
    await workspace.run('apply', { allowEmpty: true });
    expect(await cluster.has('configmap/last')).toBe(false);
  });

  test('prunes a Namespace, a CRD or a claim only with --prune-protected', async () => {
    const precious = all(namespace('precious'), widgetCrd('precious.test'), claim('precious'));
    const objects = ['namespace/precious', 'crd/widgets.precious.test', 'pvc/precious'];
    const present = () => Promise.all(objects.map((object) => cluster.has(object)));
    const workspace = await applied({ one: { 'a.yaml': precious, 'b.yaml': configMap('plain') } });
    workspace.write({ 'apps/one/a.yaml': null });
    expect(await workspace.fails('apply')).toContain('--prune-protected');
    expect(await present()).toEqual([true, true, true]);
    await workspace.run('apply', { pruneProtected: true });
    expect(await present()).toEqual([false, false, false]);
  });

  test.each(['one', 'other'])(
    'keeps a Namespace and a CRD whose objects %s package still declares',
    async (user) => {
      const [grove, group] = [`grove-${user}`, `${user}.test`];
      const packages = {
        one: { 'base.yaml': all(namespace(grove), widgetCrd(group)) },
        other: {},
      };
      packages[user]['objects.yaml'] = all(configMap('ash', grove), widget(group, 'elm', grove));
      const workspace = await applied(packages);
      workspace.write({ 'apps/one/base.yaml': null });

      const flags = { projects: ['apps-one'], pruneProtected: true, allowEmpty: true };
      const output = await workspace.run('apply', flags);
      expect(output).toMatch(/Namespace grove-\w+ kept \(.*still needs it, at apps.*objects.yaml/);
      expect(await cluster.has(`namespace/${grove}`)).toBe(true);
      expect(await cluster.has(`widgets.${group}/elm`, grove)).toBe(true);
    },
  );

  test("keeps a Namespace that holds another workspace's objects", async () => {
    const landlord = await applied({ one: { 'a.yaml': namespace('let') } });
    await applied({ tenant: { 'a.yaml': configMap('lodger', 'let') } });
    landlord.write({ 'apps/one/a.yaml': null });
    const output = await landlord.run('apply', { pruneProtected: true, allowEmpty: true });
    expect(output).toContain('kept (deleting it would delete ConfigMap let/lodger)');
    expect(await cluster.has('namespace/let')).toBe(true);
  });

  test.each([
    ['keep', { 'cli-utils.sigs.k8s.io/on-remove': 'keep' }],
    ['detach', { 'client.lifecycle.config.k8s.io/deletion': 'detach' }],
  ])('releases an object that is marked %s', async (name, annotations) => {
    const workspace = await applied({ one: { 'a.yaml': annotated(name, 'default', annotations) } });
    workspace.write({ 'apps/one/a.yaml': null });
    expect(await workspace.run('apply')).toContain(`${name} released`);
    expect((await cluster.get(`configmap/${name}`)).metadata.annotations).toEqual(annotations);
    expect(await cluster.inventories(workspace)).toEqual({ 'apps-one': [] });
  });

  test('leaves an object that somebody else has taken since', async () => {
    const workspace = await pair('taken');
    await cluster.kubectl(`annotate configmap/taken --overwrite ${OWNER}=theirs`);
    workspace.write({ 'apps/from/moved.yaml': null });
    await workspace.run('apply');
    expect(await cluster.has('configmap/taken')).toBe(true);
  });

  test('takes an Ingress listed under its old API group for the same object', async () => {
    const ingress = (number) =>
      manifest({
        apiVersion: 'networking.k8s.io/v1',
        kind: 'Ingress',
        metadata: { name: 'porch' },
        spec: { defaultBackend: { service: { name: 'door', port: { number } } } },
      });
    const workspace = await applied({
      one: { 'a.yaml': ingress(80), 'inventory.yaml': resourceGroup('porch', 'default', 'porch') },
    });
    const uid = await cluster.uid('ingress/porch');
    const patch = [{ op: 'replace', path: '/spec/resources/0/group', value: 'extensions' }];
    await cluster.kubectl(`patch resourcegroup/porch --type=json -p ${JSON.stringify(patch)}`);

    workspace.write({ 'apps/one/a.yaml': ingress(81) });
    expect(await workspace.run('apply')).toMatch(/^1 changed$/m);
    expect(await cluster.uid('ingress/porch')).toBe(uid);
    expect((await cluster.get('resourcegroup/porch')).spec.resources).toEqual([
      { group: 'networking.k8s.io', kind: 'Ingress', name: 'porch', namespace: 'default' },
    ]);
  });

  test('refuses a copy of a package that brought its inventory along', async () => {
    const inventory = { 'inventory.yaml': resourceGroup('copied', 'default', 'copied') };
    const workspace = await applied({ first: { ...inventory, 'a.yaml': configMap('original') } });
    workspace.write(kptPackage('apps/second', { ...inventory, 'a.yaml': configMap('copy') }));
    const { statuses, output } = await workspace.attempt('apply');
    expect(statuses).toEqual({ 'apps-first': 'success', 'apps-second': 'failure' });
    expect(output).toMatch(/apps\/second\/inventory.yaml:1: .*apps\/first\/inventory.yaml:1/);

    const stranger = kptPackage('apps/first', { ...inventory, 'a.yaml': configMap('copy') });
    expect(await new Deployment(cluster, stranger).fails('apply')).toContain(
      'belongs to apps-first',
    );
    expect(await cluster.has('configmap/original')).toBe(true);
  });

  test('reports the inventory of a package that left, and deletes it when told to', async () => {
    const bystander = await applied({ gone: { 'a.yaml': configMap('bystander') } });
    const workspace = await applied({
      gone: { 'a.yaml': all(configMap('orphan'), configMap('rescued'), claim('orphan')) },
      stays: { 'a.yaml': configMap('stays') },
    });
    workspace.write({ 'apps/gone': null });
    expect(await workspace.run('apply')).toContain('no longer deploys apps-gone');
    const listing = await workspace.run('orphans');
    expect(listing).toContain('ConfigMap default/orphan');
    expect(listing).not.toMatch(/bystander|default\/stays/);
    await workspace.run('orphans', { delete: true, dryRun: true });
    expect(await cluster.has('configmap/orphan')).toBe(true);

    workspace.write({ 'apps/stays/b.yaml': configMap('rescued') });
    expect(await workspace.fails('orphans', { delete: true })).toContain('--prune-protected');
    expect(await cluster.has('configmap/orphan')).toBe(false);
    expect(await cluster.has('pvc/orphan')).toBe(true);
    await workspace.run('orphans', { delete: true, pruneProtected: true });
    expect(await workspace.run('orphans')).toContain('No orphans.');
    expect(await cluster.has('configmap/rescued')).toBe(true);
    expect(await cluster.inventories(workspace)).toEqual({ 'apps-stays': ['rescued', 'stays'] });
    expect(await cluster.inventories(bystander)).toEqual({ 'apps-gone': ['bystander'] });
  });
});
