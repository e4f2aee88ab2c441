import { readdirSync, watch } from 'node:fs';
import { configMap, kptPackage } from '../../../../testing/fixtures.ts';
import { until } from '../../../../testing/processes.ts';
import { Repository } from '../../../../testing/repository.ts';
import { dataPath } from './data-folder.ts';
import { writeValues } from './write-values.ts';

const MAP = `${configMap('map')}  tag: old # kpt-set: \${tag}\n`;
const settings = { environments: { preview: { instances: true } } };

const app = (annotations) =>
  new Repository(kptPackage('app', { 'map.yaml': MAP }, { values: { tag: 'old' }, annotations }));

async function set({ root }, scope = { environment: 'default' }) {
  const project = { root: 'app' };
  return (await writeValues({ root, settings }, [{ project, scope, values: 'tag=new' }])).get(
    project,
  );
}

test('no other file is ever in the package, so a killed run leaves none there', async () => {
  const repository = app();
  const seen = new Set();
  const watcher = watch(repository.path('app'), (_event, name) => seen.add(name));
  try {
    await set(repository);
    await until(() => seen.has('map.yaml'));
  } finally {
    watcher.close();
  }
  expect(['app', 'Kptfile', 'map.yaml', 'setters.yaml']).toEqual(expect.arrayContaining([...seen]));
});

test('what a killed run had staged is removed', async () => {
  const repository = app().write({ '.nx/workspace-data/nx-kpt/set-staging/left.tmp': '' });
  await set(repository);
  expect(readdirSync(dataPath(repository.root, 'set-staging'))).toEqual([]);
});

test.each([
  [{ 'nx-kpt.dev/from-env': 'tag=TAG' }, '$TAG'],
  [{ 'nx-kpt.dev/from-env': 'tag=TAG?' }, '$TAG, whenever that is set'],
  [{ 'nx-kpt.dev/from-target': 'tag=svc:build#dist/tag' }, 'svc:build#dist/tag'],
])('under %j it warns that the written value will not count', async (annotations, origin) => {
  expect(await set(app(annotations))).toEqual([
    'Updated app/setters.yaml',
    'Updated app/map.yaml',
    `warning: app/Kptfile: the value written for "tag" will be overridden by ${origin}.`,
  ]);
});

test("a value for one instance is refused, as it would reach the environment's others", async () => {
  await expect(set(app(), { environment: 'preview', instance: 'pr-1' })).rejects.toMatchObject({
    code: 'values-for-instance',
  });
});
