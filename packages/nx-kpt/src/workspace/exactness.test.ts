import { rmSync, symlinkSync } from 'node:fs';
import fc from 'fast-check';
import picomatch from 'picomatch';
import {
  SETTERS_STEP,
  configMap,
  kptPackage,
  kptfile,
  setters,
} from '../../../../testing/fixtures.ts';
import { describeWith } from '../../../../testing/programs.ts';
import { Repository } from '../../../../testing/repository.ts';
import { formatOutput } from '../package/output.ts';
import { Fingerprints } from './cache/fingerprints.ts';
import { InputPlanner } from './graph/inputs.ts';
import { analyzeFiles, openFromFiles } from './open.ts';

const PLAIN = ['top', 'top/mid', 'top/mid/leaf', 'top/side', 'base'];
const SCOPE = { environment: 'prod' };
const EDITS_PER_SEED = 100;

const marked = (name) =>
  `${configMap(name, 'old')}  a: none # kpt-set: \${a}\n  b: none # kpt-set: \${b}\n`;
const nameIn = (folder, word) => `${folder.replaceAll('/', '-')}-${word}`;
const image = (name, config) => ({ image: `gcr.io/kpt-fn/${name}`, configMap: config });
const withKptfile = (folder, steps, annotations) => ({
  [`${folder}/Kptfile`]: kptfile('package', { mutators: [SETTERS_STEP, ...steps], annotations }),
});
const linkTo = (target) => ({ linkTo: target });
const release = (word) => ({
  [`releases/${word}/map.yaml`]: configMap('release', 'old', { word }),
  [`releases/${word}/kustomization.yaml`]: 'resources: [map.yaml]\n',
});
const up = (folder) => '../'.repeat(folder.split('/').length);

/** Each gives what to write: a text, a link, `null` to remove, or under `$NAME` a variable. */
const EDITS = {
  'change a manifest': (folder, word) => ({ [`${folder}/map.yaml`]: marked(nameIn(folder, word)) }),
  'add a manifest': (folder, word) => ({
    [`${folder}/deep/new.yml`]: marked(nameIn(folder, word)),
  }),
  'delete a manifest': (folder) => ({ [`${folder}/deep/new.yml`]: null }),
  'hide a manifest from kpt': (folder) => ({ [`${folder}/.krmignore`]: 'deep\n' }),
  'show it again': (folder) => ({ [`${folder}/.krmignore`]: null }),
  'change a git-ignored manifest': (folder, word) => ({
    [`${folder}/x.local.yaml`]: marked(nameIn(folder, word)),
  }),
  'change a git-ignored package': (folder, word) =>
    kptPackage(`${folder}/scratch`, { 'map.yaml': marked(nameIn(folder, word)) }),
  'change a value': (folder, word) => ({ [`${folder}/setters.yaml`]: setters({ a: word }) }),
  'change an overlay': (folder, word) => ({
    [`${folder}/setters.prod.yaml`]: setters({ b: word }),
  }),
  'remove an overlay': (folder) => ({ [`${folder}/setters.prod.yaml`]: null }),
  'read a variable': (folder) => withKptfile(folder, [], { 'nx-kpt.dev/from-env': 'b=B' }),
  'change the variable': (_folder, word) => ({ $B: word }),
  'add a function': (folder, word) => withKptfile(folder, [image('set-labels:v0.2.0', { word })]),
  'add a whole-set function': (folder, word) =>
    withKptfile(folder, [image('set-namespace:v0.1', { namespace: word })]),
  'link to a manifest': (folder) => ({
    [`${folder}/linked.yaml`]: linkTo(`${up(folder)}shared/current.yaml`),
  }),
  'point a link in that chain elsewhere': (_folder, word) => ({
    [`shared/${word}.yaml`]: marked(word),
    'shared/current.yaml': linkTo(`${word}.yaml`),
  }),
  'point the link to a folder elsewhere': (_folder, word) => ({
    ...release(word),
    'releases/stable': linkTo(word),
  }),
  'change a kustomization': (_folder, word) => ({
    'overlay/kustomization.yaml': `resources: [../base/map.yaml, ../releases/stable]\nnamePrefix: ${word}-\nconfigMapGenerator: [{ name: files, files: [../shared/data.txt] }]\n`,
  }),
  "change a generator's file": (_folder, word) => ({ 'shared/data.txt': word }),
  'change what nothing reads': (folder, word) => ({ [`${folder}/README.md`]: word }),
};

function applyEdit(repository, variables, edit) {
  for (const [path, content] of Object.entries(edit)) {
    if (path.startsWith('$')) variables[path.slice(1)] = content;
    else if (typeof content === 'string') repository.write({ [path]: content });
    else {
      rmSync(repository.path(path), { force: true });
      if (content) symlinkSync(content.linkTo, repository.path(path));
    }
  }
}

/** For each project: its output, its cache key, and whether Nx would select it for a change. */
async function observe(root, variables) {
  const analysis = analyzeFiles(root);
  const workspace = await openFromFiles(analysis, { variables: { ...variables } });
  const fingerprints = new Fingerprints(workspace);
  const planner = new InputPlanner(analysis);
  const observations = workspace.projects.map(async (project) => {
    const inputs = await planner.plan(project.root);
    const isOwn = (path) =>
      workspace.sources.ancestors(path).find((folder) => workspace.isProject(folder)) ===
      project.root;
    const matches = (path, globs) => picomatch.isMatch(path, globs, { dot: true });
    return {
      name: project.name,
      output: formatOutput(await workspace.output(project, SCOPE)),
      key: (await fingerprints.compute(project, SCOPE)).text,
      reads: (path) =>
        inputs.variables.includes(path.slice(1)) ||
        matches(path, inputs.files) ||
        (isOwn(path) &&
          matches(
            path,
            inputs.ownFiles.map((glob) => `${project.root}/${glob}`),
          )),
    };
  });
  return Promise.all(observations);
}

describeWith(['kustomize'], 'through a history of edits', () => {
  test.each([1, 2])('a changed output has a new key, and is affected (seed %i)', async (seed) => {
    const variables = { B: 'first' };
    const repository = new Repository();
    const packages = PLAIN.map((folder) =>
      kptPackage(folder, { 'map.yaml': marked(nameIn(folder, 'map')) }, { values: { a: folder } }),
    );
    applyEdit(repository, variables, {
      'nx.json': JSON.stringify({
        plugins: [{ plugin: 'nx-kpt', options: { environments: { prod: {} } } }],
      }),
      '.gitignore': '*.local.yaml\nscratch\n',
      'shared/data.txt': 'first',
      ...Object.assign({}, ...packages, kptPackage('overlay')),
      ...EDITS['point a link in that chain elsewhere']('', 'first'),
      ...EDITS['point the link to a folder elsewhere']('', 'first'),
      ...EDITS['change a kustomization']('', 'first'),
    });
    const history = fc.sample(
      fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.constantFrom(...PLAIN)),
      { seed, numRuns: EDITS_PER_SEED },
    );

    const outputsByKey = new Map();
    let before = await observe(repository.root, variables);
    let changes = 0;
    for (const [index, [kind, folder]] of history.entries()) {
      const edit = EDITS[kind](folder, `word${index}`);
      applyEdit(repository, variables, edit);
      const after = await observe(repository.root, variables);
      for (const [place, { name, output, key, reads }] of after.entries()) {
        const step = `${index}: ${kind} in ${folder}, for ${name}`;
        expect([step, output]).toEqual([step, outputsByKey.get(name + key) ?? output]);
        outputsByKey.set(name + key, output);

        const isAffected = Object.keys(edit).some(reads);
        if (kind === 'change what nothing reads')
          expect([step, isAffected, key]).toEqual([step, false, before[place].key]);
        if (output === before[place].output) continue;
        changes++;
        // Git does not report a change to what it ignores.
        if (!kind.includes('git-ignored')) expect([step, isAffected]).toEqual([step, true]);
      }
      before = after;
    }
    expect(changes).toBeGreaterThan(EDITS_PER_SEED / 2);
  });
});
