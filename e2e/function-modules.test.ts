import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { defineFunction, openWorkspace } from 'nx-kpt/api';
import { configMap, kptPackage } from '../testing/fixtures.ts';
import { describeWith } from '../testing/programs.ts';
import { TestWorkspace, checkout, parseObjects } from './support/workspace.ts';

const moduleOf = (body, head = '') => `#!/usr/bin/env -S nx-kpt run-function
import { defineFunction } from 'nx-kpt/api';
${head}
export default defineFunction(({ items, functionConfig, report }) => {
  ${body}
});
`;
const step = { exec: './tools/fn.ts', configMap: { team: 'shop' } };
const app = (folder) => kptPackage(folder, { 'map.yaml': configMap('map') }, { mutators: [step] });
const workspaceWith = (files, options) =>
  new TestWorkspace({ ...app('a'), ...app('b'), ...files }, { allowExec: true, ...options });

const stamping = {
  'tsconfig.base.json': {
    compilerOptions: { paths: { '@shop/owner': ['./libs/owner/index.ts'] } },
  },
  'libs/owner/index.ts': "export { owner } from './owner.js';\n",
  'libs/owner/owner.ts': "export const owner: string = 'first';\n",
  'libs/owner/unused.ts': '',
  'tools/fn.ts': moduleOf(
    `console.log('this is no output');
  for (const item of items.filter(({ kind }) => kind === Kind.ConfigMap))
    Object.assign(item.data, { owner, team: functionConfig.data.team, calls: String(++calls) });`,
    "import { owner } from '@shop/owner';\nenum Kind { ConfigMap = 'ConfigMap' }\nlet calls: number = 0;",
  ),
};
const stamped = (owner) => ({ key: 'value', owner, team: 'shop', calls: '1' });

test('a function is tested by calling it', async () => {
  const requireTeam = defineFunction(({ items, report }) => {
    for (const item of items) report('error', 'no team', item);
    return [];
  });
  expect(await requireTeam.run({ items: parseObjects(configMap('map')) })).toEqual({
    items: [],
    results: [
      {
        severity: 'error',
        message: 'no team',
        resourceRef: { apiVersion: 'v1', kind: 'ConfigMap', name: 'map' },
      },
    ],
  });
});

test('a module runs with no build, afresh for each package, and its imports are its inputs', async () => {
  const workspace = workspaceWith(stamping).commit();
  const affected = async () =>
    Object.keys(
      (await workspace.nxJson('affected -t render --base=HEAD --graph=stdout')).tasks.tasks,
    );
  await workspace.nx('run-many -t render');
  expect(['a', 'b'].map((name) => workspace.rendered(name)[0].data)).toEqual([
    stamped('first'),
    stamped('first'),
  ]);

  workspace.write({ 'libs/owner/unused.ts': '// edited' });
  expect(await affected()).toEqual([]);
  workspace.edit('libs/owner/owner.ts', 'first', 'second');
  expect(await affected()).toContain('a:render');
  await workspace.nx('render a');
  expect(workspace.rendered('a')[0].data).toEqual(stamped('second'));
});

test('one thread serves every package, with the aliases of the nearest tsconfig.json', async () => {
  const workspace = workspaceWith({
    'tools/tsconfig.json': { compilerOptions: { paths: { '@/*': ['./*/index.ts'] } } },
    'tools/place/index.ts':
      "import { threadId } from 'node:worker_threads';\nexport const place = `${process.pid} ${threadId}`;",
    'tools/fn.ts': moduleOf('items.at(-1).data = { place };', "import { place } from '@/place';"),
  });
  await workspace.nx('run-many -t render');
  expect(workspace.rendered('a')[0].data.place).toMatch(/^\d+ \d+$/);
  expect(workspace.rendered('b')).toEqual(workspace.rendered('a'));
});

test.each([
  ['is not allowed', '', { allowExec: false }, /"allowExec": true/],
  ['throws', "throw new Error('no good');", {}, /tools\/fn.ts:5: no good/],
  [
    'reports an error',
    "report('error', 'no team', items.at(-1));",
    {},
    /a\/map.yaml:1: error: no team/,
  ],
  ['returns something else', 'return 1;', {}, /must return a list/],
  ['exits', 'process.exit(0);', {}, /failed with process.exit\(0\)/],
  ['never ends', 'for (;;);', { functionTimeout: 1 }, /timed out after 1 second/],
])('a module that %s fails the render', async (_, body, options, message) => {
  const { root } = workspaceWith({ 'tools/fn.ts': moduleOf(body) }, options);
  await expect((await openWorkspace(root)).render('a')).rejects.toThrow(message);
});

describeWith(['kpt'], 'beside kpt', () => {
  test('kpt runs the same module as a program', async () => {
    const workspace = workspaceWith(stamping);
    chmodSync(workspace.path('tools/fn.ts'), 0o755);
    mkdirSync(workspace.path('node_modules/.bin'));
    const { bin } = JSON.parse(workspace.read('node_modules/nx-kpt/package.json'));
    symlinkSync(
      join(checkout, 'packages/nx-kpt', bin['nx-kpt']),
      workspace.path('node_modules/.bin/nx-kpt'),
    );
    const env = {
      ...workspace.env,
      PATH: `${workspace.path('node_modules/.bin')}:${workspace.env.PATH}`,
    };
    await execa({ cwd: workspace.root, env, extendEnv: false })`kpt fn render --allow-exec a`;
    expect(parseObjects(workspace.read('a/map.yaml'))[0].data).toEqual(stamped('first'));
  });
});
