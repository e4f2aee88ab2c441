import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import {
  Scene,
  contentsOf,
  pull,
  under,
} from '../../packages/nx-kpt/src/upstream/testing/setup.ts';
import { configMap, kptfile } from '../../testing/fixtures.ts';
import { Repository, TestWorkspace, checkout } from '../support/workspace.ts';

const source = pathToFileURL(join(checkout, 'packages/nx-kpt/src/upstream/pull.ts'));

/** Updates `app`. Before its nth rename or deletion there, it kills itself or saves some files. */
const SCRIPT = `
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
let [root, left, saves] = process.argv.slice(1);
for (const name of ['renameSync', 'unlinkSync']) {
  const original = fs[name];
  fs[name] = (path, ...rest) => {
    if (String(path).startsWith(root + '/app') && left-- == 0) {
      if (!saves) process.kill(process.pid, 'SIGKILL');
      for (const [file, text] of Object.entries(JSON.parse(saves))) fs.writeFileSync(root + '/app/' + file, text);
    }
    return original(path, ...rest);
  };
}
syncBuiltinESMExports();
const { Puller } = await import(${JSON.stringify(source)});
console.log((await new Puller(root, () => true, process.env).pull('app', { ref: 'v2' })).lines.join('\\n'));
`;

function updateUntil({ root }, step, saves) {
  const args = ['--import=tsx', '--input-type=module', '--eval', SCRIPT, root, `${step}`];
  if (saves) args.push(JSON.stringify(saves));
  return execa('node', args, { env: process.env, reject: false });
}

test('an update that is killed at any step leaves the old package, or one that the next pull completes', async () => {
  const scene = await Scene.fetched({ 'a.yaml': configMap('a'), 'old.md': '', 'b/c': 'file' });
  scene.release('v2', { 'a.yaml': configMap('a', 'moved'), 'old.md': null, b: null });
  scene.upstream.write({ 'pkg/b': 'was a folder' }).commit().git('tag', '--force', 'v2');
  const before = scene.files();
  await scene.pull({ ref: 'v2' });
  const after = scene.files();

  const outcomes = [];
  for (let step = 0, isKilled = true; isKilled; step++) {
    const workspace = new Repository(under('app', before));
    const { signal, stderr } = await updateUntil(workspace, step);
    expect(stderr).toBe('');
    isKilled = signal === 'SIGKILL';

    expect(workspace.exists('app/Kptfile')).toBe(true);
    if (!workspace.exists('app/.nx/pull-journal')) {
      expect([before, after]).toContainEqual(contentsOf(workspace, 'app'));
    }
    await pull(workspace, 'app');
    outcomes.push(contentsOf(workspace, 'app'));
    expect([before, after]).toContainEqual(outcomes.at(-1));
  }
  expect([outcomes[0], outcomes[1], outcomes.at(-1)]).toEqual([before, after, after]);
});

test.each(['during an update', 'after a killed update'])('files saved %s survive', async (when) => {
  const text = (first, last) => `${first}\n2\n3\n4\n${last}\n`;
  const scene = await Scene.fetched({ 'a.md': text(1, 5), 'b.md': text(1, 5), 'old.md': 'old' });
  const theirs = text('theirs', 5);
  scene.release('v2', { 'a.md': theirs, 'b.md': theirs, 'old.md': null });
  const saves = { 'a.md': text(1, 'mine'), 'b.md': text('mine', 5), 'old.md': 'mine', new: 'mine' };

  let report;
  if (when === 'during an update') {
    report = (await updateUntil(scene.workspace, 0, saves)).stdout;
  } else {
    await updateUntil(scene.workspace, 1);
    scene.workspace.write(under('app', saves));
    report = await scene.pull();
  }
  expect(scene.files()).toMatchObject({ ...saves, 'a.md': text('theirs', 'mine') });
  expect(report).toMatch(/app\/b.md was edited during the pull.*in place of upstream's change/);
  expect(scene.object('Kptfile').upstreamLock.git.ref).toBe('v2');
  expect(scene.workspace.exists('app/.nx')).toBe(false);
});

test('a partly written package stays in the graph, and renders only once a pull has completed it', async () => {
  const scene = await Scene.fetched({ 'a.yaml': configMap('a'), 'sub/Kptfile': kptfile('sub') });
  scene.release('v2', { 'a.yaml': configMap('a', 'moved') });
  const workspace = new TestWorkspace(under('app', scene.files()));
  expect((await updateUntil(workspace, 2)).signal).toBe('SIGKILL');
  const partial = contentsOf(workspace, 'app');

  expect(await workspace.nxFails('render app-sub --exclude-task-dependencies')).toMatch(
    /pull of app was interrupted[^]*pull target/,
  );
  await expect(pull(workspace, 'app', { dryRun: true })).rejects.toThrow('was interrupted');
  expect(contentsOf(workspace, 'app')).toEqual(partial);

  expect(await workspace.nx('run-many -t render')).toContain(
    'Completed the interrupted pull of app',
  );
  expect(workspace.rendered('app')).toMatchObject([{ metadata: { namespace: 'moved' } }]);
  expect(workspace.exists('dist/kpt/default/app-sub')).toBe(true);
});
