import { configMap, kptPackage } from '../../testing/fixtures.ts';
import { DefaultWorkspace } from '../support/defaults.ts';

test('a render comes from the cache until a value, a variable or an ignored file changes', async () => {
  const marked = (name) => `${configMap(name)}  tag: none # kpt-set: \${tag}\n`;
  const annotations = { 'nx-kpt.dev/from-env': 'tag=TAG?' };
  const workspace = new DefaultWorkspace({
    '.gitignore': 'node_modules\ndist\n.nx\n*.local.yaml\n',
    ...kptPackage(
      'app',
      { 'map.local.yaml': marked('app') },
      { values: { tag: 'one' }, annotations },
    ),
    ...kptPackage('idle', { 'map.yaml': configMap('idle') }),
  });
  /** Gives the projects whose render came from the cache, and the data that `app` has. */
  const render = async (env?) => {
    const output = await workspace.nx('run-many -t render --output-style=static', env);
    const cached = output.match(/\w+(?=:render +\[(local cache|existing outputs))/g) ?? [];
    return [[...new Set(cached)].sort(), workspace.rendered('app')[0].data];
  };

  expect(await render()).toEqual([[], { key: 'value', tag: 'one' }]);
  workspace.write({ dist: null });
  expect(await render()).toEqual([['app', 'idle'], { key: 'value', tag: 'one' }]);

  expect(await render({ TAG: 'variable' })).toEqual([['idle'], { key: 'value', tag: 'variable' }]);
  expect(await render()).toEqual([['app', 'idle'], { key: 'value', tag: 'one' }]);

  workspace.edit('app/setters.yaml', 'one', 'two');
  expect(await render()).toEqual([['idle'], { key: 'value', tag: 'two' }]);
  workspace.edit('app/map.local.yaml', 'key: value', 'key: edited');
  expect(await render()).toEqual([['idle'], { key: 'edited', tag: 'two' }]);
});
