import { chmodSync } from 'node:fs';
import { configMap, kptPackage } from '../../testing/fixtures.ts';
import { until } from '../../testing/processes.ts';
import { all } from '../cluster/objects.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { TestWorkspace } from '../support/workspace.ts';

describeWithCluster('an apply that is not alone', (cluster) => {
  test('deploys its own values, though another run renders with others meanwhile', async () => {
    const marked = configMap('tenant').replace('tenant', () => 'tenant # kpt-set: ${tenant}');
    const annotations = { 'nx-kpt.dev/from-env': 'tenant=TENANT' };
    const workspace = new TestWorkspace(
      {
        ...kptPackage('app', { 'a.yaml': marked }, { values: { tenant: 'none' }, annotations }),
        ...kptPackage(
          'slow',
          { 'wait.sh': '#!/bin/sh\nwhile [ ! -e "$GO" ]; do sleep 0.1; done; cat\n' },
          { mutators: [{ exec: './wait.sh' }] },
        ),
      },
      { allowExec: true },
    );
    chmodSync(workspace.path('slow/wait.sh'), 0o755);
    Object.assign(workspace.env, cluster.env, { GO: workspace.path('.nx/go') });
    const first = workspace.nx('run-many -t apply', { TENANT: 'blue' });
    await until(() => workspace.exists('dist/kpt/default/app/resources.yaml'));

    const second = workspace.start('render app', { TENANT: 'green' });
    const go = () => workspace.write({ '.nx/go': '' });
    for await (const line of second.iterable({ from: 'all' }))
      if (line.includes('waiting, because another command')) go();
    go();
    await first;
    expect((await second).exitCode).toBe(0);
    expect(await cluster.names('configmaps')).toEqual(['blue']);
  });

  test("needs no memory for other people's objects in its namespace", async () => {
    const own = ['a', 'b', 'c', 'd'].map((name) => configMap(name, 'busy'));
    const workspace = new TestWorkspace(kptPackage('crowded', { 'a.yaml': all(...own) }));
    Object.assign(workspace.env, cluster.env, { NODE_OPTIONS: '--max-old-space-size=128' });
    await cluster.kubectl('create namespace busy');
    await workspace.nx('apply crowded');

    const data = { filler: 'x'.repeat(900_000) };
    const others = Array.from({ length: 130 }, (_, index) =>
      JSON.stringify({
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: `other-${index}` },
        data,
      }),
    );
    await cluster.kubectl('create -n busy --validate=false -f -', others.join('\n'));
    expect(await workspace.nx('apply crowded')).toContain('4 unchanged');
  });
});
