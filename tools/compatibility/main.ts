/**
 * Records what a release offers and what it stores, for e2e/compatibility.test.ts.
 * Usage: npm run record -- <a built checkout of the release> <its commit>
 */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { providePrograms } from '../control-plane/programs.ts';
import { CHECKOUT, Folder, NX } from '../scratch/folder.ts';
import { Run } from '../scratch/run.ts';
import { recordShop } from './shop.ts';
import { subcommandsOf } from './subcommands.ts';
import { surfaceOf } from './surface.ts';
import { UPSTREAM_URL, makeUpstream } from './upstream.ts';

const OPTIONS = {
  environments: { prod: { context: 'local' } },
  statusTargetName: 'health',
  allowExec: false,
  builtIns: true,
  functionTimeout: 60,
  kubernetesVersion: '1.34',
  inventoryNamespace: 'default',
  workspaceId: 'recorded',
};

const KPTFILE = `apiVersion: kpt.dev/v1
kind: Kptfile
metadata:
  name: web
upstream:
  type: git
  git: { repo: "${UPSTREAM_URL}", directory: /web, ref: v1 }
`;

await Run.start(async (run) => {
  const [checkout, commit] = process.argv.slice(2);
  if (!checkout || !commit) throw new Error('Usage: npm run record -- <checkout> <commit>');
  await providePrograms();
  const plane = await ControlPlane.start();
  run.atEnd(() => plane.stop());

  const workspace = new Folder(run).linkPlugin(checkout).write({
    'package.json': '{ "name": "recorded" }',
    'nx.json': JSON.stringify({
      plugins: [{ plugin: 'nx-kpt', options: OPTIONS }],
      analytics: false,
    }),
    '.gitignore': 'node_modules\ndist\n.nx\n',
    'apps/web/Kptfile': KPTFILE,
  });
  Object.assign(workspace.env, makeUpstream(run.temporaryFolder()), {
    KUBECONFIG: plane.kubeconfig,
  });
  const output = workspace.output.bind(workspace);

  await workspace.commit();
  await output(NX, 'set apps-web --values tag=1.10 --values hosts=[b,c]');
  await output(NX, 'set apps-web -c prod --values tag=no');
  await workspace.commit();
  await output(NX, 'apply apps-web -c prod');

  const { targets } = JSON.parse(await output(NX, 'show project apps-web --json')) as {
    targets: Record<string, { executor: string; cache?: boolean; outputs?: string[] }>;
  };
  const objects = 'crd/resourcegroups.kpt.dev configmap/web clusterrole/web';
  const items = async (what: string): Promise<unknown> =>
    (
      JSON.parse(await output('kubectl', `get ${what} -o json --show-managed-fields`)) as {
        items: unknown;
      }
    ).items;
  const files = (await output('git', 'ls-files')).split('\n');
  const recording = {
    surface: await surfaceOf(checkout),
    subcommands: subcommandsOf(checkout),
    targets: Object.entries(targets).map(([name, { executor, cache, outputs }]) => ({
      name,
      executor,
      cache,
      outputs,
    })),
    files: Object.fromEntries(files.map((file) => [file, workspace.read(file)])),
    history: await output('git', 'fast-export main'),
    output: workspace.read('dist/kpt/prod/apps-web/resources.yaml'),
    objects: await items(objects),
    inventories: await items('resourcegroups'),
    shop: await recordShop(run, checkout),
  };
  writeFileSync(
    join(CHECKOUT, `e2e/releases/${commit}.generated.json`),
    `${JSON.stringify(recording, null, 2)}\n`,
  );
});
