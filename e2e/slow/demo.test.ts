import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describeWith } from '../../testing/programs.ts';
import { TestWorkspace, checkout, isolatedEnv, temporaryFolder } from '../support/workspace.ts';

/** The demo, with a folder of its own for all that it makes. */
function startDemo() {
  const TMPDIR = temporaryFolder();
  const options = {
    cwd: checkout,
    env: { ...isolatedEnv, TMPDIR },
    extendEnv: false,
    all: true,
    reject: false,
  };
  const demo = execa('node', ['--import', 'tsx', 'tools/demo/main.ts'], {
    ...options,
    detached: true,
  });
  const leftovers = async () => [
    ...readdirSync(TMPDIR).filter((name) => /^(nx-kpt|control-plane)-/.test(name)),
    ...(await execa('ps', ['-A', '-o', 'args'], { lines: true })).stdout.filter((line) =>
      line.includes(`${TMPDIR}/control-plane`),
    ),
  ];
  return { demo, leftovers };
}

describeWith(['etcd', 'kube-apiserver', 'helm', 'sops', 'age-keygen'], 'npm start', () => {
  test("it deploys the example, then its service's next build, and cleans up", async () => {
    const { demo, leftovers } = startDemo();
    const { all, exitCode } = await demo;
    const [first, second] = all.split('== Changing');
    expect(first).toMatch(/^Database +shop\/cart /m);
    expect(first).toMatch(/^Deployment +shop\/cache /m);
    expect(first).toMatch(/^Secret +shop\/catalog-database /m);
    expect(first).toMatch(/^Job +shop\/catalog-migration /m);

    expect(new Set(second.match(/(?<=image: \S+\/storefront:)\w{12}/g)).size).toBe(2);
    const [, apply] = second.split('$ nx affected -t apply');
    expect(apply.match(/^\S+: \d+ (created|changed).*/gm)).toEqual([
      'storefront: 1 changed, 1 unchanged',
    ]);
    expect(apply).toContain('Successfully ran target apply for project storefront and');
    expect([exitCode, await leftovers()]).toEqual([0, []]);
  });

  test('it cleans up after Ctrl-C', async () => {
    const { demo, leftovers } = startDemo();
    for await (const line of demo.iterable()) {
      if (line.includes('$ nx run-many')) process.kill(-demo.pid, 'SIGINT');
    }
    expect([(await demo).exitCode, await leftovers()]).toEqual([130, []]);
  });
});

describeWith(['helm'], 'the example, as a fresh clone has it', () => {
  test('it is valid with no key, and only prod has the chart and the patch', async () => {
    const workspace = new TestWorkspace();
    for (const path of ['apps', 'libs', 'nx.json', 'package.json'])
      workspace.copy(join(checkout, path), path);
    await workspace.nx('run-many -t render validate');
    await workspace.nx('run-many -t render validate -c prod');

    const catalogIn = (environment) =>
      workspace.rendered('apps-shop-catalog', environment).find(({ kind }) => kind === 'Deployment')
        .spec.template.spec;
    expect(catalogIn('default').topologySpreadConstraints).toBeUndefined();
    expect(catalogIn('prod').topologySpreadConstraints).toHaveLength(1);
    expect(workspace.exists('dist/kpt/default/apps-shop-cache')).toBe(false);
    expect(workspace.rendered('apps-shop-cache', 'prod')).toHaveLength(2);
  });
});
