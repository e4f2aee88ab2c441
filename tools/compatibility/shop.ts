import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { Folder, NX } from '../scratch/folder.ts';
import type { Run } from '../scratch/run.ts';
import { type Archives, serveCharts } from './charts.ts';
import { SHOP_FILES, chartFiles, configMap, secret } from './shop-files.ts';

/** A workspace that has been deployed for a while, and all that its cluster holds. */
export interface Shop {
  /** The output of `git fast-export`, from which git makes the very same commits. */
  readonly history: string;
  readonly commits: readonly string[];
  /** Made for this recording. It opens nothing but the made-up passwords in it. */
  readonly ageKey: string;
  readonly archives: Archives;
  readonly objects: readonly unknown[];
}

const KINDS = 'configmaps,secrets,jobs,resourcegroups';

/** Deploys two revisions with a run-once Job and a Secret, a chart with hooks, and two instances. */
export async function recordShop(run: Run, checkout: string): Promise<Shop> {
  const plane = await ControlPlane.start();
  run.atEnd(() => plane.stop());
  const first = { '1.0.0': await packChart(run, '1.0.0') };
  const charts = await serveCharts(first);
  run.atEnd(charts.stop);

  const workspace = new Folder(run).linkPlugin(checkout).write(SHOP_FILES);
  const keyFile = join(run.temporaryFolder(), 'key.txt');
  Object.assign(workspace.env, charts.env, {
    KUBECONFIG: plane.kubeconfig,
    SOPS_AGE_KEY_FILE: keyFile,
  });
  await workspace.output('age-keygen', `--output ${keyFile}`);
  const recipient = await workspace.output('age-keygen', `-y ${keyFile}`);
  const commitWith = async (password: string): Promise<void> => {
    const file = 'apps/cart/secret.yaml';
    const flags = `--age ${recipient} --encrypted-regex=^stringData$ --in-place`;
    await workspace.write({ [file]: secret(password) }).output('sops', `encrypt ${flags} ${file}`);
    await workspace.commit();
  };

  await workspace.output(NX, 'pull apps-metrics');
  await commitWith('first-password');
  await Promise.all([
    workspace.output(NX, 'run-many -t apply -c prod'),
    ...['migrate', 'before', 'after'].map((name) => completeJob(workspace, name)),
  ]);
  // As its TTL would. Only the inventory now knows that the Job has run.
  await workspace.output('kubectl', 'delete job/migrate');

  workspace.write({
    'apps/cart/settings.yaml': configMap('cart', 'second'),
    'apps/cart/extra.yaml': configMap('only-second', 'extra'),
  });
  await commitWith('second-password');
  await workspace.output(NX, 'run-many -t apply -c prod');
  for (const instance of ['pr-1', 'pr-2'])
    await workspace.output(NX, `apply apps-site -c preview --instance=${instance}`);

  const get = async (what: string): Promise<unknown> =>
    JSON.parse(await workspace.output('kubectl', `get ${what} -o json --show-managed-fields`));
  return {
    history: await workspace.output('git', 'fast-export main'),
    commits: (await workspace.output('git', 'rev-list --reverse main')).split('\n'),
    ageKey: readFileSync(keyFile, 'utf8'),
    archives: { ...first, '1.1.0': await packChart(run, '1.1.0') },
    objects: [
      await get('crd/resourcegroups.kpt.dev'),
      ...((await get(KINDS)) as { items: unknown[] }).items,
    ],
  };
}

async function packChart(run: Run, version: string): Promise<string> {
  const folder = new Folder(run).write(chartFiles(version));
  await folder.output('helm', 'package metrics');
  return readFileSync(join(folder.root, `metrics-${version}.tgz`), 'base64');
}

/** Stands in for the Job controller. */
async function completeJob(workspace: Folder, name: string): Promise<void> {
  while ((await workspace.output('kubectl', `get job/${name} --ignore-not-found`)) === '')
    await setTimeout(1000);
  const time = new Date().toISOString().replace(/\.\d+/, '');
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  const patch = JSON.stringify({ status: { startTime: time, completionTime: time, conditions } });
  await workspace.output(
    'kubectl',
    `patch job/${name} --subresource=status --type=merge -p ${patch}`,
  );
}
