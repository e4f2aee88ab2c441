import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { configMap, kptPackage, manifest } from '../../testing/fixtures.ts';
import { TestWorkspace } from '../support/workspace.ts';

const secret = manifest({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'key' },
  stringData: { key: 'hush' },
});
const files = {
  ...kptPackage('shop', {}, { values: { tag: 'one' } }),
  ...kptPackage('shop/cart', {
    'map.yaml': `${configMap('cart')}  tag: none # kpt-set: \${tag}\n`,
  }),
};

/** Nx's protocol for a self-hosted cache. */
const stored = new Map();
const server = createServer(async (request, response) => {
  if (request.method === 'PUT') stored.set(request.url, await buffer(request));
  response
    .writeHead(stored.has(request.url) ? 200 : 404)
    .end(request.method === 'GET' ? stored.get(request.url) : undefined);
});
let env;

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  env = { NX_SELF_HOSTED_REMOTE_CACHE_SERVER: `http://127.0.0.1:${server.address().port}` };
});
beforeEach(() => stored.clear());
afterAll(() => once(server.close(), 'close'));

test('a second checkout in another folder gets every render from a remote cache', async () => {
  const [first, second] = [new TestWorkspace(files), new TestWorkspace(files)];
  await first.nx('run-many -t render', env);
  const output = await second.nx('run-many -t render --output-style=static', env);
  expect(output.match(/\S+:render +\[remote cache\]/g)).toHaveLength(2);
  const file = 'dist/kpt/default/shop-cart/resources.yaml';
  expect(second.read(file)).toBe(first.read(file));
  expect(second.rendered('shop-cart')[0].data.tag).toBe('one');
});

test('nx-kpt.dev/cache keeps a package, and those below it, out of every cache', async () => {
  const annotations = { 'nx-kpt.dev/cache': 'false' };
  const workspace = new TestWorkspace({
    ...kptPackage('vault', {}, { annotations }),
    ...kptPackage('vault/keys', { 'key.yaml': secret }),
  });
  await workspace.nx('run-many -t render', env);
  expect(await workspace.nx('run-many -t render', env)).not.toContain('from the cache');
  expect(stored.size).toBe(0);
});

test("each task works alone, in a checkout that has only its dependencies' outputs", async () => {
  const alone = async (target, outputsFrom) => {
    const workspace = new TestWorkspace(files);
    if (outputsFrom) workspace.copy(outputsFrom.path('dist'), 'dist');
    const output = await workspace.nx(
      `${target} shop-cart --exclude-task-dependencies --batch=false`,
    );
    return Object.assign(workspace, { output });
  };
  const rendered = await alone('render', await alone('set'));
  expect((await alone('view', rendered)).output).toContain('tag: one');
  expect((await alone('validate', rendered)).output).toContain('Validated 1 object');
});
