import { execa } from 'execa';
import {
  contentsOf,
  deployment,
  pull,
  under,
  unfetched,
} from '../packages/nx-kpt/src/upstream/testing/setup.ts';
import { SETTERS_STEP, configMap, kptfile, manifest, setters } from '../testing/fixtures.ts';
import { describeWith } from '../testing/programs.ts';
import { Repository, isolatedEnv, parseObjects } from './support/workspace.ts';

const kpt = (workspace, ...args) =>
  execa('kpt', ['pkg', ...args], { cwd: workspace.root, env: isolatedEnv, extendEnv: false });

const env = (...names) => names.map((name) => ({ name, value: name }));
const service = (...ports) =>
  manifest({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'web' },
    spec: { ports: ports.map((port) => ({ name: `p${port}`, port })) },
  });
const maps = (...names) => names.map((name) => configMap(name)).join('---\n');
const MEADOW = `apiVersion: v1
kind: Namespace
metadata:
  name: meadow
  annotations:
    team: red # kpt-set: \${team}
`;

const INFO = { description: 'new' };
const V1 = {
  Kptfile: kptfile('pkg', { mutators: [SETTERS_STEP] }),
  'setters.yaml': setters({ team: 'red' }),
  'meadow.yaml': MEADOW,
  'web.yaml': deployment({ env: env('A', 'B') }),
  'service.yaml': service(80),
  'maps.yaml': maps('kept', 'dropped-here', 'dropped-there', 'edited-and-dropped'),
  'gone.yaml': configMap('gone'),
  'README.md': 'one\n',
  'sub/Kptfile': kptfile('sub'),
  'sub/a.yaml': configMap('a', undefined, { first: 'old', second: 'old' }),
};
const V2 = {
  Kptfile: kptfile('pkg', { mutators: [SETTERS_STEP], info: INFO }),
  'setters.yaml': setters({ team: 'red', size: 'small' }),
  'web.yaml': deployment({ image: 'web:2', args: ['--a', '--b'], env: env('A', 'THEIRS') }),
  'service.yaml': service(80, 443),
  'maps.yaml': maps('kept', 'dropped-here', 'added'),
  'gone.yaml': null,
  'new.yaml': configMap('new'),
  'README.md': 'two\n',
  'sub/a.yaml': configMap('a', undefined, { first: 'old', second: 'theirs' }),
};

function editLocally(workspace) {
  const replace = (file, pattern, text) => {
    expect(workspace.read(`app/${file}`)).toMatch(pattern);
    workspace.write({ [`app/${file}`]: workspace.read(`app/${file}`).replace(pattern, text) });
  };
  replace('setters.yaml', /team: red/, 'team: blue');
  replace('meadow.yaml', /team: red/, 'team: blue');
  replace('web.yaml', /replicas: 1/, 'replicas: 5');
  replace('web.yaml', /value: A/, 'value: mine');
  replace('service.yaml', /( +)port: 80/, '$&\n$1targetPort: 8080');
  replace('maps.yaml', /apiVersion.*\nkind.*\nmetadata.*\n {2}name: dropped-here[^]*?---\n/, '');
  replace('maps.yaml', /value\n$/, 'mine\n');
  replace('sub/a.yaml', /first: old/, 'first: mine');
  workspace.write({ 'app/mine.yaml': configMap('mine') }).commit();
}

/** A package as data, without the order of its documents and the marks that kpt adds. */
function dataOf(workspace) {
  const objectsOf = (text) =>
    Object.fromEntries(
      parseObjects(text).map((object) => {
        const { 'internal.kpt.dev/upstream-identifier': mark, ...rest } =
          object.metadata.annotations ?? {};
        if (mark) object.metadata.annotations = Object.keys(rest).length > 0 ? rest : undefined;
        return [object.metadata.name, object];
      }),
    );
  return Object.fromEntries(
    Object.entries(contentsOf(workspace, 'app')).map(([path, text]) => [
      path,
      path.endsWith('.md') ? text : objectsOf(text),
    ]),
  );
}

describeWith(['kpt'], 'beside kpt', () => {
  const upstream = new Repository(under('pkg', V1)).commit('pkg/v1');
  upstream.write(under('pkg', V2)).commit('pkg/v2');
  const repo = `file://${upstream.root}/.git`;

  const tools = {
    kpt: {
      get: (workspace) => kpt(workspace, 'get', `${repo}/pkg@v1`, 'app'),
      update: (workspace, strategy) => kpt(workspace, 'update', 'app@v2', '--strategy', strategy),
    },
    'nx-kpt': {
      get: (workspace) =>
        pull(workspace.write({ 'app/Kptfile': unfetched(`file://${upstream.root}/`) }), 'app'),
      update: (workspace, strategy) => pull(workspace, 'app', { ref: 'v2', strategy }),
    },
  };

  async function outcome(getter, updater, strategy) {
    const workspace = new Repository();
    await tools[getter].get(workspace);
    if (strategy === 'fast-forward') workspace.commit();
    else editLocally(workspace);
    await tools[updater].update(workspace, strategy);
    expect(workspace.read('app/meadow.yaml')).toContain('# kpt-set: ${team}');
    const data = dataOf(workspace);
    // kpt takes upstream's changes to the Kptfile only when it merges.
    if (updater === 'kpt' && strategy !== 'resource-merge') data.Kptfile.app.info = INFO;
    return data;
  }

  describe.each(['resource-merge', 'fast-forward', 'force-delete-replace'])('%s', (strategy) => {
    let expected;
    beforeAll(async () => (expected = await outcome('kpt', 'kpt', strategy)));

    test.each([
      ['nx-kpt', 'nx-kpt'],
      ['kpt', 'nx-kpt'],
      ['nx-kpt', 'kpt'],
    ])("what %s fetched and %s updated equals kpt's own result", async (getter, updater) => {
      expect(await outcome(getter, updater, strategy)).toEqual(expected);
    });
  });
});
