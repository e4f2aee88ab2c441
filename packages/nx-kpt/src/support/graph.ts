import { remember } from './collections.ts';

/**
 * The groups of nodes that can all reach each other, dependencies first (Tarjan's algorithm).
 * A group of more than one is a cycle.
 */
export function stronglyConnected<T>(nodes: Iterable<T>, next: (node: T) => Iterable<T>): T[][] {
  const groups: T[][] = [];
  const open: T[] = [];
  /** A node's place in `open`, or infinity once it is in a group. */
  const places = new Map<T, number>();
  const path: { place: number; lowest: number; rest: Iterator<T> }[] = [];

  const enter = (node: T): void => {
    const place = open.push(node) - 1;
    places.set(node, place);
    path.push({ place, lowest: place, rest: next(node)[Symbol.iterator]() });
  };

  for (const root of nodes) {
    if (!places.has(root)) enter(root);
    for (let step; (step = path.at(-1));) {
      const successor = step.rest.next();
      if (!successor.done) {
        const place = places.get(successor.value);
        if (place === undefined) enter(successor.value);
        else step.lowest = Math.min(step.lowest, place);
        continue;
      }
      path.pop();
      const caller = path.at(-1);
      if (caller && step.lowest < step.place) {
        caller.lowest = Math.min(caller.lowest, step.lowest);
        continue;
      }
      const group = open.splice(step.place);
      for (const node of group) places.set(node, Infinity);
      groups.push(group);
    }
  }
  return groups;
}

/** `start` and every node that it leads to. */
export function reachableFrom<T>(start: T, next: (node: T) => Iterable<T>): Set<T> {
  const reached = new Set([start]);
  for (const node of reached) for (const successor of next(node)) reached.add(successor);
  return reached;
}

/** Adds an edge to a graph, unless it would close a cycle. Tells whether the graph has the edge. */
export function addUnlessCycle<T>(graph: Map<T, Set<T>>, from: T, to: T): boolean {
  if (graph.get(from)?.has(to)) return true;
  if (reachableFrom(to, (node) => graph.get(node) ?? []).has(from)) return false;
  remember(graph, from, () => new Set()).add(to);
  return true;
}
