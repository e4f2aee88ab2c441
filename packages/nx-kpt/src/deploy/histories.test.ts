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
const SEARCH = {
  seed: Number(process.env.HISTORY_SEED ?? 12),
  numRuns: Number(process.env.HISTORY_RUNS ?? 30),
};

const propertyOf = (theme) =>
  fc.asyncProperty(histories(THEMES[theme], 8, 4), (history) => play(history, new MemorySite()));

test.each(Object.keys(THEMES))('no history of %s breaks a rule, and each converges', (theme) =>
  fc.assert(propertyOf(theme), SEARCH),
);

const apply = { type: 'apply', scope: 'prod' };

test.each([
  [
    "a stale branch's Job does not make main's run again",
    ['job'],
    [{ type: 'put', name: 'job', folder: 'a' }, apply, { ...apply, from: 'branch' }],
  ],
  [
    'a Job that moves to another package and back does not run again',
    ['job'],
    [
      apply,
      { type: 'put', name: 'job', folder: 'c' },
      apply,
      { type: 'expire' },
      { type: 'move', name: 'job', folder: 'a' },
    ],
  ],
  [
    'an object with no namespace survives a move, under another default namespace',
    ['moss'],
    [
      { ...apply, contextNamespace: 'elsewhere' },
      { type: 'move', name: 'moss', folder: 'b' },
    ],
  ],
])('%s', (_title, names, steps) => play({ names, steps }, new MemorySite()));

describe.each(['killedAfter', 'lostAnswer'])('with %s at each request in turn', (fault) => {
  const releases = {
    'a new version of a Job': [{ type: 'put', name: 'job', folder: 'a' }],
    'a renamed package': [{ type: 'rename', folder: 'a', to: 'c' }],
    'a Job that has moved': [{ type: 'expire' }, { type: 'move', name: 'job', folder: 'b' }],
    'a prune': [{ type: 'remove', name: 'fir' }],
  };

  test.each(Object.keys(releases))('the release of %s breaks no rule', async (release) => {
    for (let at = 0; ; at++) {
      const site = new MemorySite();
      const steps = [apply, ...releases[release], { ...apply, [fault]: at }, { type: 'expire' }];
      await play({ names: ['job', 'key', 'fir'], steps: [...steps, apply] }, site);
      if (site.faults === 0) return expect(at).toBeGreaterThan(2);
    }
  });
});

describe('the same histories find a violation', () => {
  /** For each guard and check, the theme that reaches it, and the rule that is then broken. */
  const EXPECTED = {
    incompletePackage: ['moves', 'not checked out whole'],
    declaredElsewhere: ['moves', 'that is declared'],
    unprovenRemoval: ['branches', 'has not seen removed'],
    otherEnvironment: ['moves', 'another environment lists'],
    keepMark: ['data', 'has a keep mark'],
    stillNeeded: ['users', 'a declared object needs'],
    contextNamespace: ['users', 'that is declared'],
    unreadablePackage: ['moves', 'that is declared'],
    inUse: ['users', 'a Pod uses'],
    holdsObjects: ['namespaces', 'deleted an object'],
    protectedData: ['data', 'without consent'],
    reservedObject: ['previews', 'lacks the name of the preview'],
    unknownEnd: ['jobs', 'a Job that had succeeded'],
    dataLoss: ['data', 'in the end the cluster has'],
  };
  const rows = [
    ...GUARDS.map((row) => [row[0].name, GUARDS, row]),
    ...[reservedObject, unknownEnd, dataLoss].map((check) => [check.name, CHECKS, check]),
  ];

  test.each(rows)('without %s', async (name, table, row) => {
    const [theme, rule] = EXPECTED[name];
    const index = table.indexOf(row);
    table.splice(index, 1);
    const { errorInstance } = await fc
      .check(propertyOf(theme), { ...SEARCH, endOnFailure: true })
      .finally(() => table.splice(index, 0, row));
    expect(errorInstance).toBeInstanceOf(Violation);
    expect(errorInstance.message.split('\n')[0]).toContain(rule);
  });
});
