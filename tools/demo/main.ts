/** npm start: takes the example to a throwaway cluster, then changes one package of it. */
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { styleText } from 'node:util';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { SERVERS, providePrograms } from '../control-plane/programs.ts';
import { CHECKOUT, Folder, NX } from '../scratch/folder.ts';
import { Run } from '../scratch/run.ts';
import { listContents } from './contents.ts';

const EXAMPLE = ['apps', 'libs', 'nx.json', 'package.json', '.gitignore'];

function heading(text: string): void {
  console.log(`\n${styleText(['bold', 'cyan'], `== ${text}`)}`);
}

async function nx(folder: Folder, command: string): Promise<void> {
  console.log(`\n$ nx ${command}`);
  await folder.run(NX, [...command.split(' '), '--output-style=static'], { stdio: 'inherit' });
}

await Run.start(async (run) => {
  const checkout = new Folder(run, CHECKOUT);
  const advice = await providePrograms(SERVERS);
  if (advice !== undefined) {
    heading('No cluster can be started here, so the example is only rendered');
    await nx(checkout, 'run-many -t render');
    console.log(`The manifests are in dist/kpt/default.\n\n${advice}`);
    return;
  }

  heading('Starting etcd and kube-apiserver on loopback');
  const plane = await ControlPlane.start();
  run.atEnd(() => plane.stop());
  checkout.env.KUBECONFIG = plane.kubeconfig;

  heading('Applying every package. The cluster has no node, so nothing waits for pods');
  await nx(checkout, 'run-many -t apply --wait=false');

  heading('What is in the cluster now, and the inventory that owns it');
  console.log((await listContents(plane.kubeconfig)).join('\n'));

  heading('Changing one package in a scratch copy: nx affected picks that one');
  const copy = new Folder(run).linkPlugin();
  copy.env.KUBECONFIG = plane.kubeconfig;
  for (const path of EXAMPLE)
    cpSync(join(CHECKOUT, path), join(copy.root, path), { recursive: true });
  await copy.commit();
  await nx(copy, 'set apps-shop-cart --values tag=2.11');
  await nx(copy, 'affected -t diff --base=HEAD');

  heading('Done. The cluster and the scratch copy are being removed');
});
