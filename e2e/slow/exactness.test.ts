import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { configMap, kptPackage, kptfile, SETTERS_STEP, setters } from '../../testing/fixtures.ts';
import { TestWorkspace } from '../support/workspace.ts';

const FOLDERS = ['top', 'top/mid', 'top/mid/leaf', 'top/side', 'other'];
const image = (name, configMap) => ({ image: `gcr.io/kpt-fn/${name}`, configMap });
const marked = (name) =>
  `${configMap(name, 'old')}  a: none # kpt-set: \${a}\n  b: none # kpt-set: \${b}\n`;
const withSteps = (folder, ...steps) => ({
  [`${folder}/Kptfile`]: kptfile('package', { mutators: [SETTERS_STEP, ...steps] }),
});

/** Each kind of edit gives the files to write, with a word that was not there before. */
const EDITS = {
  'change a manifest': (folder, word) => ({ [`${folder}/map.yaml`]: marked(word) }),
  'add a manifest': (folder, word) => ({ [`${folder}/deep/${word}.yml`]: marked(word) }),
  'delete a manifest': (folder) => ({ [`${folder}/extra.yaml`]: null }),
  'ignore a manifest': (folder) => ({ [`${folder}/.krmignore`]: 'map.yaml\n' }),
  'change a value': (folder, word) => ({
    [`${folder}/setters.yaml`]: setters({ a: word, b: word }),
  }),
  'add an overlay': (folder, word) => ({ [`${folder}/setters.prod.yaml`]: setters({ b: word }) }),
  'add a package': (folder, word) => kptPackage(`${folder}/${word}`, { 'map.yaml': marked(word) }),
  'add a function': (folder, word) => withSteps(folder, image('set-labels:v0.2.0', { word })),
  'add a whole-set function': (folder, word) =>
    withSteps(folder, image('set-namespace:v0.4.1', { namespace: word })),
  'add an exec function': (folder, word) => withSteps(folder, { exec: `sed -e s/value/${word}/` }),
};

const outputsOf = (workspace) =>
  Object.fromEntries(
    readdirSync(workspace.path('dist/kpt/prod')).map((project) => [
      project,
      workspace.read(`dist/kpt/prod/${project}/resources.yaml`),
    ]),
  );

test.each([1, 2])(
  'after any one edit, an affected run and a cached run equal a clean one (seed %i)',
  async (seed) => {
    const kinds = Object.keys(EDITS);
    const [[order, folders]] = fc.sample(
      fc.tuple(
        fc.shuffledSubarray(kinds, { minLength: kinds.length }),
        fc.array(fc.constantFrom(...FOLDERS), { minLength: kinds.length }),
      ),
      { seed, numRuns: 1 },
    );
    const packages = FOLDERS.map((folder, index) =>
      kptPackage(
        folder,
        { 'map.yaml': marked(`map-${index}`), 'extra.yaml': marked(`extra-${index}`) },
        { values: { a: folder } },
      ),
    );
    const workspace = new TestWorkspace(Object.assign({}, ...packages), {
      allowExec: true,
      environments: { prod: {} },
    });
    await workspace.commit().nx('run-many -t render -c prod');

    for (const [index, kind] of order.entries()) {
      const edit = `${kind} in ${folders[index]}`;
      workspace.write(EDITS[kind](folders[index], `word${index}`));
      await workspace.nx('affected -t render -c prod --base=HEAD');
      const affected = outputsOf(workspace);
      await workspace.write({ dist: null }).nx('run-many -t render -c prod');
      const cached = outputsOf(workspace);
      await workspace.write({ dist: null }).nx('run-many -t render -c prod --skip-nx-cache');
      const clean = outputsOf(workspace);
      expect({ edit, affected, cached }).toEqual({ edit, affected: clean, cached: clean });
      workspace.commit();
    }
  },
);
