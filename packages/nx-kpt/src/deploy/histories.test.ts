import fc from 'fast-check';
import { createShared, groupBy } from '../support/collections.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { applyUnit } from './apply.ts';
import { Declarations } from './desired/declarations.ts';
import { parseInventory, pathOf } from './inventory/inventory.ts';
import { InventoryStore } from './inventory/store.ts';
import { deleteOrphans } from './orphans.ts';
import { FakeCluster } from './testing/fake-cluster.ts';
import { ENVIRONMENTS, RepositoryModel, histories } from './testing/histories.ts';

const ignore = () => undefined;
const OPTIONS = {
  timeout: 1,
  progress: ignore,
  wait: true,
  prune: true,
  allowEmpty: true,
  lockHolder: 'test',
};

/** One run's view of the model, in a checkout that lacks the file of the object `hidden`. */
function workspaceOf(model, cluster, hidden) {
  const root = model.objects.get(hidden)?.folder;
  const incomplete = {
    root,
    reason: 'hidden',
    isProject: (it) => it === root,
    mayDeclare: (it) => it.startsWith(hidden),
  };
  const inventories = new InventoryStore(cluster);
  const unitOf = (name, { environment }) => {
    const id = `${name}-${environment}`;
    const owner = { workspace: 'shop', project: name, environment };
    const inventory = { namespace: 'default', name: id, id, owner };
    return { name, root: name, scope: { environment }, cluster, inventories, inventory };
  };
  const resourcesOf = ({ root: folder, scope }) =>
    [...model.objects]
      .filter(([name, it]) => it.folder === folder && name !== hidden)
      .map(([name, { value }]) => ({
        file: name,
        object: {
          apiVersion: 'v1',
          kind: 'ConfigMap',
          metadata: { name: RepositoryModel.nameIn(name, scope.environment) },
          data: { value },
        },
      }));
  const others = {
    workspaceId: 'shop',
    environments: ENVIRONMENTS,
    shared: createShared(),
    unitsInRun: async () => [],
    packagesIn: () => new Map([...model.folders].map((name) => [name, { name, root: name }])),
    choicesIn(scope) {
      const choices = [...model.folders].map((name) => unitOf(name, scope).inventory);
      return { byId: groupBy(choices, ({ id }) => id), byPath: groupBy(choices, pathOf) };
    },
    unit: async (name, scope) => unitOf(name, scope),
    declarationsOf: async (unit) => new Declarations(resourcesOf(unit), 'default'),
    goesTo: async () => true,
    hasRuntimeValues: () => false,
    incompletePackages: async () => (root ? [incomplete] : []),
  };
  return { others, unitOf, resourcesOf };
}

/** Gives the failures. */
async function run(model, cluster, { type, environment, folders = [...model.folders], hidden }) {
  cluster.clockOffset += 60_000;
  const { others, unitOf, resourcesOf } = workspaceOf(model, cluster, hidden);
  const units = folders
    .filter((it) => model.folders.has(it))
    .map((it) => unitOf(it, { environment }));
  const apply = (unit, resources = resourcesOf(unit)) =>
    applyUnit(
      unit,
      { resources, decrypted: resources, origin: { source: 'render' } },
      others,
      OPTIONS,
    );
  const outcomes = await Promise.all(
    type === 'orphans' ? [deleteOrphans(others, units[0], OPTIONS)] : units.map((it) => apply(it)),
  );
  return outcomes.flatMap(({ failure }) => failure ?? []);
}

const valuesIn = async (cluster) =>
  Object.fromEntries(
    (await cluster.list({ kind: 'ConfigMap' })).map((it) => [it.metadata.name, it.data.value]),
  );

const inventoriesIn = async (cluster) =>
  (await cluster.list({ kind: 'ResourceGroup' })).map(parseInventory);

async function listedBy(cluster, environment) {
  const own = (await inventoriesIn(cluster)).filter(
    ({ owner }) => owner.environment === environment,
  );
  return own.flatMap(({ entries }) => entries.map(({ name }) => name)).sort();
}

test('no history deletes a declared object or touches another environment, and each converges', async () => {
  const property = fc.asyncProperty(histories(16), async (history) => {
    const [model, cluster] = [new RepositoryModel(), new FakeCluster()];
    for (const step of history) {
      if (model.edit(step)) continue;
      const other = ENVIRONMENTS.find((it) => it !== step.environment);
      const othersObjects = await listedBy(cluster, other);
      const deleted = [];
      let writes = 0;
      cluster.onWrite = (method, { kind, name }) => {
        if (writes++ >= (step.killedAfter ?? Infinity)) throw new DiagnosticError('killed', '');
        if (method === 'DELETE' && kind === 'ConfigMap') deleted.push(name);
      };
      for (const failure of await run(model, cluster, step))
        expect(failure).toBeInstanceOf(DiagnosticError);
      const spared = [...Object.keys(model.declared(...ENVIRONMENTS)), ...othersObjects];
      expect(deleted.filter((name) => spared.includes(name))).toEqual([]);
      expect(await listedBy(cluster, other)).toEqual(expect.arrayContaining(othersObjects));
    }

    cluster.onWrite = ignore;
    for (const environment of ENVIRONMENTS)
      for (const type of ['apply', 'orphans'])
        expect(await run(model, cluster, { type, environment })).toEqual([]);
    expect(await valuesIn(cluster)).toEqual(model.declared(...ENVIRONMENTS));
    for (const environment of ENVIRONMENTS)
      expect(await listedBy(cluster, environment)).toEqual(
        Object.keys(model.declared(environment)).sort(),
      );
  });
  await fc.assert(property, { seed: 12, numRuns: 100 });
}, 120_000);
