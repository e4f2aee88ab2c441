import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { recover } from '../packages/nx-kpt/src/upstream/swap.ts';
import { Scene, contentsOf, under } from '../packages/nx-kpt/src/upstream/testing/setup.ts';
import { configMap, kptfile } from './support/fixtures.ts';
import { Repository, TestWorkspace, checkout } from './support/workspace.ts';

const built = pathToFileURL(join(checkout, 'packages/nx-kpt/dist/upstream/pull.js'));

/** Updates `app`, and kills itself before its nth rename. In a "layer", `app` cannot be moved. */
const SCRIPT = `
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
let [root, place, left] = process.argv.slice(1);
const { renameSync } = fs;
fs.renameSync = (from, to) => {
  if (left-- <= 0) process.kill(process.pid, 'SIGKILL');
  if (place === 'layer' && from === root + '/app') throw new Error('EXDEV');
  renameSync(from, to);
};
syncBuiltinESMExports();
const { Puller } = await import(${JSON.stringify(built)});
await new Puller(root, () => true).pull('app', { ref: 'v2' });
`;

function updateUntil({ root }, place, step) {
  const args = ['--input-type=module', '--eval', SCRIPT, root, place, `${step}`];
  return execa('node', args, { env: process.env, reject: false });
}

const visible = (files) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => !path.startsWith('.')));

test.each(['folder', 'layer'])(
  'an update in a %s that is killed at any step leaves the old package or the new one',
  async (place) => {
    const scene = await Scene.fetched({ 'a.yaml': configMap('a'), 'old.md': '' });
    scene.release('v2', { 'a.yaml': configMap('a', 'moved'), 'old.md': null });
    const before = scene.files();
    await scene.pull({ ref: 'v2' });
    const after = scene.files();

    const outcomes = [];
    for (let step = 0, isKilled = true; isKilled; step++) {
      const workspace = new Repository();
      for (const [path, text] of Object.entries(before)) workspace.write({ [`app/${path}`]: text });
      const { signal, stderr } = await updateUntil(workspace, place, step);
      expect(stderr).toBe('');
      isKilled = signal === 'SIGKILL';

      if (place === 'folder' && workspace.exists('app')) {
        expect([before, after]).toContainEqual(contentsOf(workspace, 'app'));
      }
      await recover(workspace.root);
      outcomes.push(visible(contentsOf(workspace, 'app')));
      expect([before, after]).toContainEqual(outcomes.at(-1));
    }
    expect([outcomes[0], outcomes.at(-2), outcomes.at(-1)]).toEqual([before, after, after]);
  },
);

test('a package that a kill left between two renames is put back by the next command', async () => {
  const scene = await Scene.fetched({ 'a.yaml': configMap('a'), 'sub/Kptfile': kptfile('sub') });
  scene.release('v2', { 'a.yaml': configMap('a', 'moved') });
  let workspace;
  for (let step = 0; !workspace || workspace.exists('app'); step++) {
    workspace = new TestWorkspace(under('app', scene.files()));
    expect((await updateUntil(workspace, 'folder', step)).signal).toBe('SIGKILL');
  }

  expect(await workspace.nxFails('run-many -t render')).toContain('pull of app was interrupted');
  await workspace.nx('run-many -t render');
  expect(workspace.rendered('app')).toMatchObject([{ metadata: { namespace: 'moved' } }]);
  expect(workspace.exists('dist/kpt/default/app-sub')).toBe(true);
});
