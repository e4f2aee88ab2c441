import fc from 'fast-check';
import { withOnlyFields } from '../fields/field-set.ts';
import { revisionsToKeep } from './revision.ts';
import { previousRevision } from './rollback.ts';

const revisions = (...outcomes) =>
  outcomes.map((outcome, index) => ({ number: index + 1, outcome }));

test('trimming stays within the limit, and keeps the latest revision and the last deployed one', () => {
  const outcomes = fc.array(fc.constantFrom('deployed', 'failed', 'pending'), { minLength: 1 });
  fc.assert(
    fc.property(outcomes, fc.integer({ min: 2, max: 5 }), (each, limit) => {
      const all = revisions(...each);
      const kept = revisionsToKeep(all, limit);
      const lastDeployed = (list) => list.findLast(({ outcome }) => outcome === 'deployed');
      expect(kept).toHaveLength(Math.min(limit, all.length));
      expect(kept.at(-1)).toBe(all.at(-1));
      expect(lastDeployed(kept)).toBe(lastDeployed(all));
    }),
    { seed: 1 },
  );
});

test.each([
  [['deployed', 'deployed', 'deployed'], 2],
  [['deployed', 'failed'], 1],
  [['deployed', 'failed', 'failed'], 1],
  [['deployed', 'rolled back', 'deployed'], 1],
])('after %j, a rollback goes to revision %i', (outcomes, number) => {
  expect(previousRevision(revisions(...outcomes)).number).toBe(number);
});

test('a snapshot takes the managed fields and items, in their order, and no defaults', () => {
  const ports = [80, 90, 70].map((port) => ({ port, protocol: 'TCP' }));
  const live = { spec: { ports, selector: { app: 'web' }, type: 'ClusterIP' }, status: {} };
  const item = { '.': {}, 'f:port': {} };
  const fields = {
    'f:spec': {
      'f:absent': {},
      'f:selector': {},
      'f:ports': { 'k:{"port":70,"protocol":"TCP"}': item, 'k:{"port":80,"protocol":"TCP"}': item },
    },
  };
  expect(withOnlyFields(live, fields)).toEqual({
    spec: { ports: [{ port: 80 }, { port: 70 }], selector: { app: 'web' } },
  });
});
