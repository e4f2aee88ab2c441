import { readdirSync } from 'node:fs';
import { execa } from 'execa';
import { describeWith } from './support/programs.ts';
import { checkout, isolatedEnv, temporaryFolder } from './support/workspace.ts';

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

describeWith(['etcd', 'kube-apiserver'], 'npm start', () => {
  test('it deploys the example, picks the one package that it then changes, and cleans up', async () => {
    const { demo, leftovers } = startDemo();
    const { all, exitCode } = await demo;
    expect(all).toMatch(/^Database +shop\/cart /m);
    expect(all).toContain('Successfully ran target diff for project apps-shop-cart and');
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
