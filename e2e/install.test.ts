import { cpSync, existsSync, readFileSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { jest } from '@jest/globals';
import { execa, execaSync } from 'execa';
import { ControlPlane } from '../tools/control-plane/control-plane.ts';
import { describeWithCluster } from './support/cluster.ts';
import { Repository, checkout, isolatedEnv, temporaryFolder } from './support/workspace.ts';

const npmSetting = (name) => execaSync('npm', ['config', 'get', name]).stdout;

/** npm keeps the machine's registry and cache, which is where the plugin's dependencies come from. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) =>
      /^(npm_config_registry|\w+_proxy|node_extra_ca_certs)$/i.test(name),
    ),
  ),
  ...isolatedEnv,
  npm_config_userconfig: npmSetting('userconfig'),
  npm_config_cache: npmSetting('cache'),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};

const shell = async (script, cwd, variables) =>
  (
    await execa('bash', ['-e', '-c', script], {
      cwd,
      env: { ...env, ...variables },
      extendEnv: false,
      all: true,
      stdin: 'ignore',
    })
  ).all;

/** What a fresh clone of the working tree would hold: nothing installed, and nothing built. */
function cloneInto(folder) {
  const files = execaSync('git', ['ls-files', '--cached', '--others', '--exclude-standard'], {
    cwd: checkout,
    lines: true,
  }).stdout;
  for (const file of files.filter((each) => existsSync(join(checkout, each))))
    cpSync(join(checkout, file), join(folder, file));
}

describeWithCluster(
  'installed outside the checkout',
  (cluster) => {
    test("from a tarball, the tutorial's commands take a blueprint's change to both environments", async () => {
      const home = temporaryFolder();
      cloneInto(join(home, 'nx-kpt'));
      const tutorial = readFileSync(join(checkout, 'docs/tutorial.md'), 'utf8');
      const script = Array.from(
        tutorial.matchAll(/^```sh\n([^]*?)^```/gm),
        ([, commands]) => commands,
      ).join('');

      const prod = await ControlPlane.start({ context: 'prod' });
      try {
        const KUBECONFIG = [cluster.plane.kubeconfig, prod.kubeconfig].join(delimiter);
        expect(await shell(script, home, { KUBECONFIG })).toContain('+ data.TIMEOUT: 30s');
        for (const [context, LOG_LEVEL] of Object.entries({ staging: 'info', prod: 'warn' })) {
          const { items } = JSON.parse(
            await shell(`kubectl --context=${context} -n shop get cm cart catalog -o json`, home, {
              KUBECONFIG,
            }),
          );
          expect(items.map(({ data }) => data)).toEqual(
            Array(2).fill({ LOG_LEVEL, TIMEOUT: '30s' }),
          );
        }
      } finally {
        await prod.stop();
      }

      const packed = readdirSync(join(home, 'fleet/node_modules/nx-kpt'), {
        recursive: true,
      }).filter((file) => !file.startsWith('node_modules'));
      expect(packed).toEqual(expect.arrayContaining(['README.md', 'LICENSE', 'dist/index.d.ts']));
      expect(packed.filter((file) => /\.test\.|testing|(?<!\.d)\.ts$/.test(file))).toEqual([]);
    }, 900_000);

    test('from a git URL, nx add sets up a workspace that has TypeScript projects', async () => {
      const origin = new Repository();
      cloneInto(origin.root);
      origin.commit();
      const workspace = new Repository({
        'package.json': { name: 'mixed', private: true, workspaces: ['packages/*'] },
        'nx.json': { analytics: false },
        'packages/tool/package.json': {
          name: 'tool',
          type: 'module',
          scripts: { build: `${checkout}/node_modules/.bin/tsc` },
        },
        'packages/tool/tsconfig.json': {
          compilerOptions: { strict: true, module: 'node20', noEmit: true, skipLibCheck: true },
        },
        'packages/tool/index.ts':
          "import type { NxKptOptions } from 'nx-kpt';\nexport const options: NxKptOptions = { allowExec: true };\n",
      });
      const output = await shell(
        `npm install --save-dev nx@24
         npx nx add nx-kpt@git+file://${origin.root}
         npx nx generate nx-kpt:package apps/mixed
         npx nx run-many -t build apply
         npx nx-kpt view apps-mixed > view.yaml`,
        workspace.root,
        cluster.env,
      );
      expect(output).toContain('Successfully ran targets build, apply for 2 projects');
      expect(await cluster.names('configmaps', 'mixed')).toEqual(['mixed']);
      expect(workspace.read('view.yaml')).toBe(
        workspace.read('dist/kpt/default/apps-mixed/resources.yaml'),
      );
    }, 900_000);
  },
  { context: 'staging' },
);

test('an older Nx gets a message that says what to do', async () => {
  const { createNodes } = await import('../packages/nx-kpt/src/index.ts');
  const { root } = new Repository({ 'node_modules/nx/package.json': { version: '21.6.0' } });
  const printed = jest.spyOn(console, 'error').mockImplementation(() => {});
  const message =
    'nx-kpt needs Nx 24 or later, and this workspace has 21.6.0.\nUpgrade it: nx migrate latest';

  await expect(createNodes[1](['app/Kptfile'], {}, { workspaceRoot: root })).rejects.toThrow(
    message,
  );
  expect(printed.mock.calls).toEqual([[message]]);
  printed.mockRestore();
});

test('the root package, which a git URL installs, needs what the plugin needs', () => {
  const [root, plugin] = ['.', 'packages/nx-kpt'].map((folder) => {
    const { version, engines, dependencies, peerDependencies } = JSON.parse(
      readFileSync(join(checkout, folder, 'package.json'), 'utf8'),
    );
    return { version, engines, dependencies, peerDependencies };
  });
  expect(root).toEqual(plugin);
});
