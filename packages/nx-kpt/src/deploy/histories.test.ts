import fc from 'fast-check';
import { CHECKS } from './check/check.ts';
import { dataLoss } from './check/rules/deletions.ts';
import { reservedObject } from './check/rules/ownership.ts';
import { unknownEnd } from './check/rules/unknown-end.ts';
import { GUARDS } from './plan/deletion.ts';
import { MemorySite } from './testing/histories/memory-site.ts';
import { play } from './testing/histories/play.ts';
import { THEMES, histories } from './testing/histories/steps.ts';
import { Violation } from './testing/histories/violation.ts';

// The rules are in testing/histories/oracle.ts. For a longer search, set HISTORY_SEED and HISTORY_RUNS.
const SEARCH = { seed: 12, numRuns: 30 };
const { HISTORY_SEED = SEARCH.seed, HISTORY_RUNS = SEARCH.numRuns } = process.env;

const historiesOf = (theme) => histories(THEMES[theme], 8, 4);
const playInMemory = (history) => play(history, new MemorySite());

test.each(Object.keys(THEMES))('no history of %s breaks a rule, and each converges', (theme) =>
  fc.assert(fc.asyncProperty(historiesOf(theme), playInMemory), {
    seed: Number(HISTORY_SEED),
    numRuns: Number(HISTORY_RUNS),
  }),
);

const apply = { type: 'apply', scope: 'prod' };

describe('a history that the search has found', () => {
  const [expire, stale] = [{ type: 'expire' }, { ...apply, from: 'branch' }];
  const put = (name, folder) => ({ type: 'put', name, folder });
  const move = (name, folder) => ({ type: 'move', name, folder });
  const check = (_title, name, steps) => playInMemory({ names: [name], steps });

  test.each([
    ["a stale branch's Job does not make main's run again", 'job', [put('job', 'a'), apply, stale]],

    [
      'a stale branch does not make a Job that has moved run again',
      'job',
      [put('job', 'b'), apply, stale],
    ],
    [
      'a Job that moves to another package and back does not run again',
      'job',
      [apply, put('job', 'c'), apply, expire, move('job', 'a')],
    ],
    [
      'a Job that moves to a package that is not read whole does not run again',
      'job',
      [apply, expire, move('job', 'b'), { ...apply, hidden: 'job' }],
    ],
    [
      'an object with no namespace survives a move, under another default namespace',
      'moss',
      [{ ...apply, contextNamespace: 'elsewhere' }, move('moss', 'b')],
    ],
    [
      'an object with no namespace survives that after a sparse apply too',
      'moss',
      [
        apply,
        { ...apply, contextNamespace: 'elsewhere', hidden: 'moss' },
        move('moss', 'b'),
        { ...apply, contextNamespace: 'elsewhere' },
      ],
    ],
  ])('%s', check);
});

const RELEASES = {
  'a new version of a Job': [{ type: 'put', name: 'job', folder: 'a' }],
  'a renamed package': [{ type: 'rename', folder: 'a', to: 'c' }],
  'a Job that has moved': [{ type: 'expire' }, { type: 'move', name: 'job', folder: 'b' }],
  'a prune': [{ type: 'remove', name: 'fir' }],
};

/** Plays a release with a fault at its first request, then at its second, and so on to its end. */
async function interruptEverywhere(release, fault) {
  for (let at = 0; ; at++) {
    const site = new MemorySite();
    const steps = [
      apply,
      ...RELEASES[release],
      { ...apply, [fault]: at },
      { type: 'expire' },
      apply,
    ];
    await play({ names: ['job', 'key', 'fir'], steps }, site);
    if (site.faults === 0) return expect(at).toBeGreaterThan(2);
  }
}

describe.each(Object.keys(RELEASES))('the release of %s', (release) => {
  test('may be killed between any two requests', () => interruptEverywhere(release, 'killedAfter'));
  test('may lose the answer to any write', () => interruptEverywhere(release, 'lostAnswer'));
});

describe('the same histories find a violation', () => {
  const search = (theme) => async () => {
    for (const history of fc.sample(historiesOf(theme), SEARCH)) await playInMemory(history);
  };

  /** For each guard and check, the histories that reach it, and the rule that is then broken. */
  const EXPECTED = {
    incompletePackage: [search('moves'), 'not checked out whole'],
    declaredElsewhere: [search('moves'), 'that is declared'],
    unprovenRemoval: [search('branches'), 'has not seen removed'],
    otherEnvironment: [search('moves'), 'another environment lists'],
    keepMark: [search('data'), 'has a keep mark'],
    stillNeeded: [search('users'), 'a declared object needs'],
    contextNamespace: [search('contexts'), 'that is declared'],
    unreadablePackage: [search('moves'), 'that is declared'],
    inUse: [search('users'), 'a Pod uses'],
    holdsObjects: [search('namespaces'), 'deleted an object'],
    protectedData: [search('data'), 'without consent'],
    reservedObject: [search('previews'), 'lacks the name of the preview'],
    unknownEnd: [
      () => interruptEverywhere('a new version of a Job', 'killedAfter'),
      'a Job that had succeeded',
    ],
    dataLoss: [search('data'), 'in the end the cluster has'],
  };
  const rows = [
    ...GUARDS.map((row) => [row[0].name, GUARDS, row]),
    ...[reservedObject, unknownEnd, dataLoss].map((check) => [check.name, CHECKS, check]),
  ];

  test.each(rows)('without %s', async (name, table, row) => {
    const [playAll, rule] = EXPECTED[name];
    const index = table.indexOf(row);
    table.splice(index, 1);
    const error = await playAll().catch((it) => it);
    table.splice(index, 0, row);
    expect(error).toBeInstanceOf(Violation);
    expect(error.message.split('\n')[0]).toContain(rule);
  });
});
