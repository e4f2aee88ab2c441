import assert from 'node:assert/strict';
import pLimit from 'p-limit';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { Folder, NX } from '../scratch/folder.ts';
import type { Run } from '../scratch/run.ts';
import { type Trial, measure } from './measure.ts';
import { printComparison } from './report.ts';
import { configMapPackages, times, workspaceOf } from './workloads.ts';

const PACKAGES = 100;

export async function benchApply(run: Run, rounds: number): Promise<void> {
  const files = configMapPackages(PACKAGES, 'default');
  const ours = await workspaceOf(run, 'nx-kpt', files);
  const floor = await workspaceOf(run, 'floor', files);
  const peer = new Folder(run).write(files);
  const planes = new Map<Folder, ControlPlane>();
  run.atEnd(async () => {
    for (const plane of planes.values()) await plane.stop();
  });

  const emptyCluster = async (folder: Folder): Promise<void> => {
    await planes.get(folder)?.stop();
    const plane = await ControlPlane.start();
    planes.set(folder, plane);
    folder.env.KUBECONFIG = plane.kubeconfig;
    folder.forget();
    // kpt's parallel runs would race to install it.
    if (folder === peer) await peer.run('kpt', ['live', 'install-resource-group']);
  };
  const drift = async (folder: Folder): Promise<void> => {
    await folder.run('kubectl', ['delete', 'configmap', 'app-0-0']);
    await folder.run('kubectl', ['patch', 'configmap', 'app-1-0', '--patch={"data":{"key":null}}']);
  };
  const check = async (folder: Folder): Promise<void> => {
    const { stdout } = await folder.run('kubectl', [
      'get',
      'configmaps',
      '--output=jsonpath={..data.key}',
    ]);
    assert.deepEqual(
      String(stdout).split(' '),
      times(PACKAGES * 10, () => 'declared'),
    );
  };

  const withNx =
    (folder: Folder): Trial['work'] =>
    () =>
      folder.run(NX, ['run-many', '-t', 'apply']);
  const withKpt = (): Promise<unknown> =>
    pLimit(2).map(
      times(PACKAGES, (index) => `app-${index}`),
      (name) => peer.run('kpt', ['live', 'apply', '--server-side', name]),
    );
  const after = (prepare: (folder: Folder) => Promise<void>): Record<'ours' | 'kpt', Trial> => ({
    ours: { prepare: () => prepare(ours), work: withNx(ours), check: () => check(ours) },
    kpt: { prepare: () => prepare(peer), work: withKpt, check: () => check(peer) },
  });

  printComparison(
    'First run-many -t apply: 100 packages of ten ConfigMaps',
    await measure(rounds, {
      ...after(emptyCluster),
      floor: { prepare: () => floor.forget(), work: withNx(floor) },
    }),
  );
  printComparison(
    'The same again, with one object deleted and one edited in the cluster',
    await measure(rounds, { ...after(drift), floor: { work: withNx(floor) } }),
  );
}
