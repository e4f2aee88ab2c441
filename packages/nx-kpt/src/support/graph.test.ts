import fc from 'fast-check';
import { SEEDED } from '../yaml/testing/arbitraries.ts';
import { reachableFrom, stronglyConnected } from './graph.ts';

test('two nodes share a group exactly when each reaches the other, and dependencies come first', () => {
  const graphs = fc.array(fc.array(fc.nat(7), { maxLength: 3 }), { minLength: 8, maxLength: 8 });
  fc.assert(
    fc.property(graphs, fc.nat(7), fc.nat(7), (edges, a, b) => {
      const groups = stronglyConnected(edges.keys(), (node) => edges[node]);
      const groupOf = (node) => groups.findIndex((group) => group.includes(node));
      const reaches = (from, to) => reachableFrom(from, (node) => edges[node]).has(to);
      expect(groupOf(a) === groupOf(b)).toBe(reaches(a, b) && reaches(b, a));
      expect(edges[a].every((target) => groupOf(target) <= groupOf(a))).toBe(true);
    }),
    SEEDED,
  );
});
