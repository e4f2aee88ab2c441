import { chmodSync, readdirSync } from 'node:fs';
import { delimiter } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import { configMap, kptPackage, manifest } from '../../testing/fixtures.ts';
import { inOneOrder, packagesIn, renderAll } from '../support/outputs.ts';
import { isRunning, until } from '../../testing/processes.ts';
import { describeWith } from '../../testing/programs.ts';
import { Repository, TestWorkspace, parseObjects } from '../support/workspace.ts';

const packageWith = (folder, exec) =>
  kptPackage(
    folder,
    { 'map.yaml': configMap('map', undefined, { text: 'before' }) },
    { mutators: [{ exec }] },
  );

function writeScript(repository, file, body) {
  repository.write({ [file]: `#!/bin/sh\n${body}\n` });
  chmodSync(repository.path(file), 0o755);
}

test('exec is refused until the workspace allows it', async () => {
  const workspace = new TestWorkspace(packageWith('app', 'cat'));
  expect(await workspace.nxFails('render app')).toMatch(/app\/Kptfile:9: .*\n.*"allowExec": true/);
});

test('a cached render outlives neither a script nor a program on PATH', async () => {
  const workspace = new TestWorkspace(
    {
      ...packageWith('script', 'tools/edit.sh'),
      ...packageWith('program', 'edit-text'),
      ...packageWith('other', 'cat'),
    },
    { allowExec: true },
  );
  const programs = new Repository();
  workspace.env.PATH = [programs.root, workspace.env.PATH].join(delimiter);
  const install = (text) => {
    writeScript(workspace, 'tools/edit.sh', `sed s/before/${text}/`);
    writeScript(programs, 'edit-text', `sed s/before/${text}/`);
  };
  const render = async () => {
    const output = await workspace.nx('run-many -t render --output-style=static');
    return {
      output,
      texts: ['script', 'program'].map((name) => workspace.rendered(name)[0].data.text),
    };
  };

  install('one');
  workspace.commit();
  expect((await render()).texts).toEqual(['one', 'one']);
  install('two');
  const { output, texts } = await render();
  expect(texts).toEqual(['two', 'two']);
  expect(output).toMatch(/other:render .*cache/);
  expect(await workspace.nx('affected -t render --base=HEAD --output-style=static')).toMatch(
    /script:render/,
  );
});

test('a function sees JSON resources but no file of Node, and its results are shown by severity', async () => {
  const workspace = new TestWorkspace(
    {
      ...packageWith('app', './check.sh'),
      'app/data.json': { apiVersion: 'v1', kind: 'Service', metadata: { name: 'before' } },
      'app/project.json': { name: 'app' },
      'app/package.json': { name: 'app' },
      'app/node_modules/library/config.yaml': 'not: a resource',
    },
    { allowExec: true },
  );
  const results = [
    { severity: 'warning', message: 'too small', resourceRef: { kind: 'ConfigMap', name: 'map' } },
    { severity: 'error', message: 'too late' },
  ];
  writeScript(workspace, 'app/check.sh', `sed s/before/after/; echo '${manifest({ results })}'`);

  const output = await workspace.nx('render app');
  expect(workspace.rendered('app').map(({ metadata }) => metadata.name)).toEqual(['after', 'map']);
  expect(output).toContain('warning: app/map.yaml:1: too small (./check.sh)');
  expect(output).toContain('error: too late (./check.sh)');
});

test('Ctrl-C ends a script and what it started', async () => {
  const workspace = new TestWorkspace(packageWith('app', './stuck.sh'), { allowExec: true });
  writeScript(
    workspace,
    'app/stuck.sh',
    "trap '' INT TERM; sleep 600 & echo $! > next; mv next pid; wait",
  );
  const nx = workspace.start('render app', {}, { detached: true });
  await until(() => workspace.exists('app/pid'));
  process.kill(-nx.pid, 'SIGINT');
  await nx;
  await until(() => !isRunning(Number(workspace.read('app/pid'))));
});

/** Each function leaves a trace of when it ran and what it saw. */
const FUNCTIONS = {
  stamp: `sed "s/trace: t/trace: t$1/"`,
  rename: `sed "s/^    name: map-/    name: map-$1/"`,
  count: `input=$(cat); echo "$input" | sed "s/trace: t/trace: t$(echo "$input" | grep -c '^- ')/"`,
  paths: `input=$(cat); echo "$input" | sed "s/trace: t/trace: t$(echo "$input" | sed -n "/^functionConfig/q; s/.* config.kubernetes.io.path: ['\\"]\\(.*\\).$/\\1/p" | sort | cksum | cut -d' ' -f1)/"`,
  configure: `input=$(cat); echo "$input" | sed "s/trace: t/trace: t$(echo "$input" | sed -n '/^functionConfig/,$s/.*word: \\([a-z0-9]*\\).*/\\1/p')/"`,
  retune: `sed "/^functionConfig/,\\$!s/word: w/word: w$1/"`,
  generate: `awk -v name=made-$1 '/^items:/ { $0 = "items:\\n- apiVersion: v1\\n  kind: ConfigMap\\n  metadata:\\n    name: " name "\\n  data:\\n    trace: t" } 1'`,
  remove: `awk '/^[^ ]/ { if (item !~ /tier: web/) printf "%s", item; item = "" } { item = item $0 "\\n" } END { if (item !~ /tier: web/) printf "%s", item }'`,
  move: `sed "/config.kubernetes.io.path/s/maps.yaml/moved-$1.yaml/"`,
};

const selector = fc.constantFrom(
  { kind: 'ConfigMap' },
  { labels: { tier: 'web' } },
  { name: 'config' },
);
const step = fc.record(
  {
    name: fc.constantFrom(...Object.keys(FUNCTIONS)),
    config: fc.constantFrom({ configPath: 'config.yaml' }, { configMap: { word: 'inline' } }),
    selection: fc.oneof(
      selector.map((only) => ({ selectors: [only] })),
      selector.map((except) => ({ exclude: [except] })),
    ),
  },
  { requiredKeys: ['name'] },
);
const treeOf = (depth) =>
  fc.record({
    tiers: fc.array(fc.constantFrom('web', 'db'), { minLength: 1, maxLength: 3 }),
    mutators: fc.array(step, { maxLength: 3 }),
    validators: fc.array(step, { maxLength: 1 }),
    children: depth === 0 ? fc.constant([]) : fc.array(treeOf(depth - 1), { maxLength: 2 }),
  });

describeWith(['kpt'], 'beside kpt', () => {
  let serial = 0;
  function filesOf(folder, { tiers, mutators, validators, children }) {
    const stepOf = ({ name, config, selection }) => ({
      exec: `tools/${name}.sh x${serial++}`,
      ...config,
      ...selection,
    });
    const maps = tiers.map((tier) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `map-${serial++}`, labels: { tier } },
      data: { trace: 't' },
    }));
    const own = {
      'maps.yaml': manifest(...maps),
      'config.yaml': configMap('config', undefined, { word: `w${serial++}` }),
    };
    return Object.assign(
      kptPackage(folder, own, {
        mutators: mutators.map(stepOf),
        validators: validators.map(stepOf),
      }),
      ...children.map((child, index) =>
        filesOf(`${folder}/${['first', 'nested/second'][index]}`, child),
      ),
    );
  }

  test('on generated trees with exec functions, the outputs together equal kpt fn render', async () => {
    const trees = fc.sample(treeOf(2), { seed: 11, numRuns: 25 });
    const files = Object.assign({}, ...trees.map((tree, index) => filesOf(`tree${index}`, tree)));
    const [workspace, oracle] = [
      new TestWorkspace(files, { allowExec: true }),
      new Repository(files),
    ];
    for (const repository of [workspace, oracle])
      for (const [name, body] of Object.entries(FUNCTIONS))
        writeScript(repository, `tools/${name}.sh`, body);

    const { outputOf } = await renderAll(workspace);
    for (const tree of trees.map((_, index) => `tree${index}`)) {
      await execa('kpt', ['fn', 'render', '--allow-exec', tree], {
        cwd: oracle.root,
        env: oracle.env,
        extendEnv: false,
      });
      const expected = readdirSync(oracle.path(tree), { recursive: true })
        .filter((file) => file.endsWith('.yaml'))
        .flatMap((file) => parseObjects(oracle.read(`${tree}/${file}`)));
      const outputs = packagesIn(workspace, tree).map(outputOf);

      expect({ [tree]: outputs.includes(undefined) }).toEqual({ [tree]: false });
      expect({ [tree]: inOneOrder(outputs.flat()) }).toEqual({ [tree]: inOneOrder(expected) });
    }
  });
});
