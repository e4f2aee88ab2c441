import { withOwner } from '../model/live.ts';
import { appliedDigest, sharedDigest } from '../plan/digests.ts';
import { draftPlan } from '../plan/planner.ts';
import {
  candidate,
  inventory,
  manifest,
  object,
  observation,
  removal,
} from '../testing/builders.ts';
import { findRefusals } from './check.ts';

const declared = object('ConfigMap', 'settings', { data: { key: 'new' } });
const ownedBy = (id) => withOwner(object('ConfigMap', 'settings', { data: { key: 'old' } }), id);
const ours = ownedBy('cart-staging');
const same = {
  state: 'declared',
  resource: manifest(declared),
  isSameContent: true,
  isSameCluster: true,
};
const unknown = { state: 'unknown' };

function claimed(project, environment, relation, declaration?, content?) {
  const theirs = inventory(project, environment, content);
  const claim = {
    id: theirs.id,
    inventory: theirs,
    owner: theirs.owner,
    isOwner: true,
    relation,
    declaration,
  };
  return { live: [ownedBy(theirs.id)], otherOwners: [claim] };
}
const byProd = (declaration, content?) =>
  claimed('cart', 'prod', 'other scope', declaration, content);

/** The actions of a plan, and then the codes of its refusals. The server finds each step a change. */
function outcome(facts, options = {}, { dryRunResult = {}, downgrade } = {}) {
  const plan = draftPlan(observation({ declared: [declared], ...facts }), options);
  const steps = plan.stages.flat();
  const dryRunResults = new Map(
    steps.map((step) => [step, { after: declared, isChange: true, ...dryRunResult }]),
  );
  const refusals = findRefusals({ plan: { ...plan, dryRunResults }, options, downgrade });
  return [...steps.map(({ action }) => action), ...refusals.map(({ error }) => error.code)].join(
    ' ',
  );
}

// prettier-ignore
test.each([
  ['does not exist', {}, 'create'],
  ['is ours', { live: [ours] }, 'update'],
  ['is as we left it', { live: [ours], own: { appliedDigests: [appliedDigest(manifest(declared), ours)] } }, 'none'],
  ['belongs to no inventory', { live: [ownedBy(undefined)] }, 'update object-has-owner'],
  ["is another workspace's", claimed('till', 'staging', 'foreign'), 'update object-has-owner'],
  ['has left another package', claimed('till', 'staging', 'same scope'), 'update'],
  ['is still in another package', claimed('till', 'staging', 'same scope', same), 'update object-declared-twice'],
  ['may be in a broken package', claimed('till', 'staging', 'same scope', unknown), 'update object-has-owner'],
  ['was in an environment that is gone', claimed('cart', 'old', 'removed environment'), 'update'],
  ['is to change in prod too', byProd(same), 'hold'],
  ['was already asked for by prod', byProd(same, { sharedDigests: [sharedDigest(manifest(declared), ours)] }), 'update'],
  ['has other content in prod', byProd({ ...same, isSameContent: false }), 'update object-has-owner'],
  ['depends on variables in prod', byProd(unknown), 'hold shared-object-changed'],
  ['is listed by prod, which no longer declares it', byProd(undefined), 'hold shared-object-changed'],
])('a declared object that %s', (_, facts, expected) => {
  expect(outcome(facts)).toBe(expected);
});

const pruning = (it, facts?) => ({ removal: removal([candidate(it, facts)]) });
const database = (whenDeleted) =>
  object('StatefulSet', 'db', {
    spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted }, volumeClaimTemplates: [{}] },
  });
const claim = object('PersistentVolumeClaim', 'data', {}, { ownerReferences: [{ uid: 'db' }] });
const commits = { from: { id: 'b', time: '' }, to: { id: 'a', time: '' } };

// prettier-ignore
test.each([
  ['object-has-owner', 'adopt', { live: [ownedBy(undefined)] }, {}],
  ['shared-object-changed', 'adopt', byProd(unknown), {}],
  ['field-conflict', 'forceConflicts', { live: [ours] }, { dryRunResult: { conflicts: [{ field: '.data', manager: 'tuner' }] } }],
  ['prune-empty-package', 'allowEmpty', { declared: [], ...pruning(ours) }, {}],
  ['prune-protected', 'pruneProtected', pruning(object('Namespace', 'old')), {}],
  ['prune-protected', 'pruneProtected', pruning(database('Delete')), {}],
  ['prune-protected', 'pruneProtected', pruning(database('Retain'), { cascade: [{ object: claim }] }), {}],
])('%s is refused without the flag %s', (code, flag, facts, server) => {
  expect(outcome(facts, {}, server)).toContain(code);
  expect(outcome(facts, { [flag]: true }, server)).not.toContain(code);
});

// prettier-ignore
test.each([
  ['a StatefulSet that retains its otherOwners', pruning(database('Retain')), {}, {}, 'create'],
  ['a shared object that would not change', byProd(unknown), {}, { dryRunResult: { isChange: false } }, 'hold'],
  ['an older commit', {}, {}, { downgrade: commits }, 'create'],
  ['an older commit with --refuse-older', {}, { refuseOlder: true }, { downgrade: commits }, 'create commit-older'],
  ['a refusal by the server', {}, {}, { dryRunResult: { refusal: { code: 'object-refused' } } }, 'create object-refused'],
  ['a marker in the inventory', { unit: { inventory: { marker: { file: 'a' } } } }, {}, {}, 'create inventory-has-marker'],
])('checks %s', (_, facts, options, server, expected) => {
  expect(outcome(facts, options, server)).toBe(expected);
});
