import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { configMap, kptPackage, namespace } from '../../testing/fixtures.ts';
import { Gateway } from '../support/gateway.ts';
import { all, deployment, secret, widget, widgetCrd } from './objects.ts';

describeWithCluster('diff', (cluster) => {
  test.each([
    ['diff', {}],
    ['apply', { dryRun: true }],
  ])('%s %j writes nothing, and works when the Namespace and CRD are new', (target, options) =>
    Gateway.before(cluster, async (gateway) => {
      const base = all(namespace('fresh'), widgetCrd('fresh.test'));
      const workspace = new Deployment(gateway, {
        ...kptPackage('apps/a', { 'a.yaml': all(base, widget('fresh.test', 'own', 'fresh')) }),
        ...kptPackage('apps/b', { 'b.yaml': widget('fresh.test', 'other', 'fresh') }),
      });
      const output = await workspace.run(target, options);
      expect(output).toContain('Widget fresh/own created');
      expect(output).toContain('Widget fresh/other created');
      expect(gateway.writes).toEqual([]);
    }),
  );

  test('shows changed fields, creations and prunes, and no Secret value', async () => {
    const before = all(
      deployment('web'),
      configMap('old'),
      secret('login', { password: 'hunter2' }),
    );
    const workspace = new Deployment(cluster, kptPackage('apps/a', { 'a.yaml': before }));
    await workspace.run('apply', { wait: false });
    expect(await workspace.run('diff', { exitCode: true })).toContain('3 unchanged');

    const after = all(
      deployment('web').replace('app:1', 'app:2'),
      configMap('new', undefined, { note: '```\n<b>text</b>' }),
      secret('login', { password: 'swordfish' }),
      secret('token', { token: 'swordfish' }),
    );
    workspace.write({ 'apps/a/a.yaml': after, 'summary.md': 'Before\n' });
    const output = await workspace.nxFails('diff apps-a --exit-code --markdown=summary.md');
    const markdown = workspace.read('summary.md');
    expect(markdown).toMatch(
      /^Before\n### `apps-a` on `local`[^]*````diff\n\+ ConfigMap default\/new/,
    );
    for (const text of [output, markdown]) {
      expect(text).toContain('- spec.template.spec.containers[0].image: example.invalid/app:1');
      expect(text).toContain('+ spec.template.spec.containers[0].image: example.invalid/app:2');
      expect(text).toContain('ConfigMap default/old pruned');
      expect(text).toMatch(/\+ data.password: "?\*\*\*/);
      for (const value of ['hunter2', 'swordfish'].flatMap((it) => [it, btoa(it)]))
        expect(text).not.toContain(value);
    }
    expect(await cluster.names('configmaps')).toEqual(['old']);
  });

  test('notes the flags that apply would need', async () => {
    await cluster.kubectl('create configmap theirs -n kube-public');
    const files = kptPackage('apps/a', { 'a.yaml': configMap('theirs', 'kube-public') });
    const workspace = new Deployment(cluster, files);
    expect(await workspace.run('diff')).toContain('theirs changed (needs --adopt');
    expect(await workspace.fails('apply', { dryRun: true })).toContain('--adopt');
  });
});
