import { withOwner } from '../model/live.ts';
import { ClusterPackages } from '../observe/cluster-packages.ts';
import { candidate, declarations, inventory, object, removal } from '../testing/builders.ts';
import { limitedTo, planRemovals } from './deletion.ts';

const settings = object('ConfigMap', 'settings');
const namespace = object('Namespace', 'shop');
const keep = { annotations: { 'cli-utils.sigs.k8s.io/on-remove': 'keep' } };
const childOf = (uid) => ({ ownerReferences: [{ uid }] });
const mounting = (name) =>
  object('Deployment', 'web', {
    spec: { template: { spec: { volumes: [{ configMap: { name } }] } } },
  });
const pod = { object: object('Pod', 'web-1'), lineage: ['web-1', 'web'] };
const holding = (it, isListed = false) => ({ cascade: [{ object: it, isListed }] });
const beside = (declared, choice = inventory('till', 'staging')) => ({
  clusterPackages: new ClusterPackages([
    { name: 'till', declarations: declarations(declared), inventory: choice || undefined },
  ]),
});
const besideBroken = (name) => ({
  clusterPackages: new ClusterPackages(
    [],
    [{ reason: 'till is broken', mayDeclare: (it) => it === name }],
  ),
});
const decide = (candidates, facts?, consent = { pruneProtected: true }) =>
  planRemovals(removal(candidates, facts), consent).steps.map(({ action, reason }) =>
    [action, reason].filter(Boolean).join(': '),
  );

// prettier-ignore
test.each([
  ['nothing speaks for it', candidate(settings), {}, /^delete$/],
  ['its package is not whole', candidate(settings), { incomplete: { reason: 'a.yaml is hidden' } }, /^keep.*a.yaml/],
  ['another package declares it', candidate(settings), beside(settings), /^hand over: to till/],
  ['that package has no usable inventory', candidate(settings), beside(settings, null), /^keep: till declares/],
  ['a package with no usable inventory declares others', candidate(settings), beside(namespace, null), /^delete$/],
  ['another environment lists it', candidate(settings, { listedBy: [inventory('cart', 'prod')] }), {}, /^hand over: to environment prod/],
  ['it has the keep annotation', candidate(object('ConfigMap', 'a', {}, keep)), {}, /^abandon/],
  ['a declared object needs it', candidate(namespace), beside(settings), /^keep: ConfigMap shop\/settings still needs/],
  ['only the context has another namespace', candidate(settings), { declarations: declarations(object('ConfigMap', 'settings', {}, { namespace: undefined })) }, /^keep.*context/],
  ['a broken package may declare it', candidate(settings), besideBroken('settings'), /^keep: till is broken/],
  ['a broken package cannot declare it', candidate(settings), besideBroken('other'), /^delete$/],
  ['a Pod uses it', candidate(settings, { users: [pod] }), {}, /^keep: Pod shop\/web-1 still uses/],
  ['the awaited rollout replaces that Pod', candidate(settings, { users: [pod] }), { rollouts: new Map([['web', mounting('new')]]) }, /^delete$/],
  ['the new Pods use it too', candidate(settings, { users: [pod] }), { rollouts: new Map([['web', mounting('settings')]]) }, /^keep/],
  ["it holds another inventory's object", candidate(namespace, holding(withOwner(settings, 'theirs'))), {}, /^keep: deleting it would delete ConfigMap/],
  ['it holds what a controller made', candidate(namespace, holding(withOwner(object('Pod', 'a', {}, childOf('b')), 'theirs'))), {}, /^delete$/],
  ['it holds an object with the keep annotation', candidate(namespace, holding(object('ConfigMap', 'a', {}, keep))), {}, /^abandon: it holds/],
  ['it owns a declared object', candidate(settings, holding(object('Secret', 'a', {}, childOf('settings')), true)), {}, /^keep.*Secret shop\/a/],
])('an undeclared object, when %s', (_, it, facts, expected) => {
  expect(decide([it], facts)[0]).toMatch(expected);
});

test('a Pod whose workload is pruned too keeps nothing', () => {
  const candidates = [candidate(settings, { users: [pod] }), candidate(mounting('settings'))];
  expect(decide(candidates)).toEqual(['delete', 'delete']);
});

test('an object that is spared spares its Namespace', () => {
  const owned = withOwner(settings, 'cart-staging');
  const plan = (users) =>
    decide([candidate(namespace, holding(owned)), candidate(owned, { users })]);
  expect(plan([])).toEqual(['delete', 'delete']);
  expect(plan([pod])[0]).toMatch(/^keep/);
});

test('destroy deletes what is in use, but not what another environment lists', () => {
  const shared = candidate(namespace, { listedBy: [inventory('cart', 'prod')] });
  expect(decide([candidate(settings, { users: [pod] }), shared], { occasion: 'destroy' })).toEqual([
    'delete',
    expect.stringMatching(/^hand over/),
  ]);
});

test('a package that is not whole forgets no entry', () => {
  const facts = { entries: [candidate(settings).identity], incomplete: { reason: '' } };
  expect(planRemovals(removal([], facts), {}).forgotten).toEqual([]);
});

test('a later plan deletes nothing that the checked one spared, nor more data', () => {
  const plan = (facts) => planRemovals(removal([candidate(settings, facts)]), {});
  const withClaim = plan(holding(object('PersistentVolumeClaim', 'a', {}, childOf('settings'))));
  for (const limited of [
    limitedTo(plan({ users: [pod] }), plan({})),
    limitedTo(plan({}), withClaim),
  ])
    expect(limited).toMatchObject({ steps: [{ action: 'keep' }], forgotten: [] });
  expect(limitedTo(plan({}), plan({})).steps[0].action).toBe('delete');
});
