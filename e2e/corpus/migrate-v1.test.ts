import { readFileSync, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { execa } from 'execa';
import { Packages } from '../../packages/nx-kpt/src/render/testing/render.ts';
import { Hydrator } from '../../packages/nx-kpt/src/render/hydrate.ts';
import { parseResources } from '../../packages/nx-kpt/src/package/resources.ts';
import { packagesIn } from '../support/outputs.ts';
import { describeWith } from '../../testing/programs.ts';
import { TestWorkspace, parseObjects, shared } from '../support/workspace.ts';

const corpus = join(shared, 'corpus/kpt-v1-upgrade');
const original = (side, file) => readFileSync(join(corpus, side, file), 'utf8');
const manifests = readdirSync(join(corpus, 'before'), { recursive: true }).filter((file) =>
  file.endsWith('.yaml'),
);
const markersIn = (text) => text.match(/# kpt-set: .*/g);

const workspace = new TestWorkspace().copy(join(corpus, 'before'), 'apps');
beforeAll(() => workspace.nx('generate nx-kpt:migrate-v1 apps'));

test('all 38 marked files under kubeflow have the markers that the maintainers gave them', () => {
  const marked = manifests.filter(
    (file) => file.startsWith('kubeflow/') && original('before', file).includes('$kpt-set'),
  );
  const markersOf = (read) =>
    Object.fromEntries(marked.map((file) => [file, markersIn(read(file))]));
  expect(marked).toHaveLength(38);
  expect(markersOf((file) => workspace.read(`apps/${file}`))).toEqual(
    markersOf((file) => original('after', file)),
  );
});

test('nothing but markers changes in a manifest, and no old one is left', () => {
  for (const file of manifests) {
    expect(workspace.read(`apps/${file}`).replace(/# kpt-set: .*/g, '#')).toBe(
      original('before', file).replace(/# \{"\$kpt-set".*/g, '#'),
    );
  }
});

// Half of the kustomizations build on folders that the corpus lacks, so this stops short of kustomize.
test("the pipelines change no field's value", async () => {
  const hydrator = new Hydrator(new Packages().copy(workspace.path('apps'), 'apps').context(), {
    isLenient: () => false,
  });
  const compared = new Set();
  for (const directory of packagesIn(workspace, 'apps')) {
    const { resources } = await hydrator.hydrate(directory);
    for (const file of new Set(resources.map((resource) => resource.file))) {
      const path = posix.relative('apps', file);
      if (!manifests.includes(path)) continue;
      expect(resources.filter((resource) => resource.file === file)).toEqual(
        parseResources(original('before', path), file, directory),
      );
      compared.add(file);
    }
  }
  expect(compared.size).toBeGreaterThan(100);
});

test('a second run changes nothing', async () => {
  workspace.commit();
  await workspace.nx('generate nx-kpt:migrate-v1 apps');
  expect(workspace.git('status', '--porcelain')).toBe('');
});

describeWith(['kpt'], 'real kpt', () => {
  const kpt = (...args) =>
    execa('kpt', args, { cwd: workspace.root, env: workspace.env, extendEnv: false });

  test('reads every package, and finds all of its resources', async () => {
    const packages = packagesIn(workspace, 'apps');
    expect(packages).toHaveLength(20);
    for (const directory of packages) {
      const [{ items }] = parseObjects((await kpt('fn', 'source', directory)).stdout);
      expect(items.filter(({ kind }) => kind === 'Kptfile')).toHaveLength(
        packagesIn(workspace, directory).length,
      );
    }
  });
});
