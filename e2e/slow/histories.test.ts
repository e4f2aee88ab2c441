import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { GUARDS } from '../../packages/nx-kpt/src/deploy/plan/deletion.ts';
import { unprovenRemoval } from '../../packages/nx-kpt/src/deploy/plan/guards/not-removed.ts';
import { play } from '../../packages/nx-kpt/src/deploy/testing/histories/play.ts';
import { THEMES, histories } from '../../packages/nx-kpt/src/deploy/testing/histories/steps.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { HistorySite } from '../support/history-site.ts';

const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const DATABASES = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'databases.example.com' },
  spec: {
    group: 'example.com',
    names: { kind: 'Database', plural: 'databases' },
    scope: 'Namespaced',
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: OPEN } }],
  },
};

const SEED = Number(process.env.HISTORY_SEED ?? 12);

/**
 * Few histories fit in the time, so each is the first that has some steps in this order, after a first
 * apply. A killed apply is one that gets as far as its writes.
 */
function historyWith(theme, ...wanted) {
  const hasAll = ({ steps }) =>
    isDeepStrictEqual(steps[0], { type: 'apply', scope: 'prod' }) &&
    steps.reduce((found, step) => found + Number(wanted[found]?.(step) ?? false), 0) ===
      wanted.length;
  return fc.sample(histories(THEMES[theme], 4, 3).filter(hasAll), {
    seed: SEED,
    numRuns: 1,
  })[0];
}

async function inProcess(workspace, target, options) {
  const { statuses, output } = await workspace.attempt(target, options);
  return { succeeded: Object.values(statuses).every((it) => it === 'success'), output };
}

describeWithCluster('seeded histories', (cluster) => {
  beforeAll(async () => {
    await cluster.kubectl('create -f -', JSON.stringify(DATABASES));
    await cluster.kubectl(`wait --for=condition=Established crd/${DATABASES.metadata.name}`);
  });

  const step =
    (type, fields = {}) =>
    (it) =>
      Object.entries({ type, ...fields }).every(([key, value]) => it[key] === value);
  const apply = (fields?) => step('apply', { scope: 'prod', killedAfter: undefined, ...fields });
  const whole = (fields?) => apply({ folders: undefined, hidden: undefined, ...fields });
  const killed = (it) => it.type === 'apply' && it.killedAfter > 8;
  const staleBranch = [
    step('put', { from: 'main', name: 'fir' }),
    whole({ from: 'main' }),
    whole({ from: 'branch' }),
  ];

  test.each([
    ['moves and a kill', 'moves', [step('move'), killed]],
    ['a sparse checkout', 'moves', [step('move', { name: 'fir' }), apply({ hidden: 'fir' })]],
    ['a stale branch', 'branches', staleBranch],
    [
      'a second repository',
      'repositories',
      [whole({ from: 'other' }), step('orphans', { from: 'other' })],
    ],
    [
      'a preview',
      'previews',
      [whole({ scope: 'pr-1' }), step('remove', { name: 'disk' }), whole()],
    ],
    [
      'a controller that fills objects',
      'data',
      [step('fill'), step('remove', { name: 'key' }), whole({ pruneProtected: undefined })],
    ],
    ['a Job', 'jobs', [step('put', { name: 'job' }), killed, step('expire'), step('rollback')]],
  ])('one with %s breaks no rule, and converges', (title, theme, wanted) =>
    HistorySite.with(cluster, title.toLowerCase().replaceAll(' ', '-'), inProcess, (site) =>
      play(historyWith(theme, ...wanted), site),
    ),
  );

  test('the stale branch does break a rule without the guard against it', async () => {
    const index = GUARDS.findIndex(([guard]) => guard === unprovenRemoval);
    const [row] = GUARDS.splice(index, 1);
    const played = HistorySite.with(cluster, 'unguarded', inProcess, (site) =>
      play(historyWith('branches', ...staleBranch), site),
    ).finally(() => GUARDS.splice(index, 0, row));
    await expect(played).rejects.toThrow('that the checkout has not seen removed');
  });

  test('one through nx with its daemon on breaks no rule, and converges', () => {
    const daemon = { NX_DAEMON: 'true' };
    const throughNx = async (workspace, target, { projects, environment, ...options }) => {
      const flags = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
      const args = ['run-many', '-t', target, '-p', projects.join(), '-c', environment, ...flags];
      const { failed, all } = await workspace.start(args, daemon);
      return { succeeded: !failed, output: all };
    };
    return HistorySite.with(cluster, 'daemon', throughNx, async (site) => {
      try {
        await play(historyWith('moves', step('rename'), step('remove')), site);
      } finally {
        await site.workspaces.get('main')?.start('daemon --stop', daemon);
      }
    });
  });
});
