import { getAttribute, setAttribute } from '../builtins/attributes.ts';
import { fail } from '../errors.ts';
import type { Expression, Assignee } from '../syntax/tree.ts';
import { getIndex, setIndex } from '../values/indexing.ts';
import { collect, elementsOf, typeOf } from '../values/value.ts';
import type { Assign, Compiler, Evaluate } from './frame.ts';

export function compileAssignee(compiler: Compiler, node: Assignee): Assign {
  if (node.kind === 'identifier') {
    const slot = compiler.variables.get(node)?.slot ?? 0;
    return (frame, value) => {
      frame.slots[slot] = value;
    };
  }
  if (node.kind === 'unpack') {
    const assignees = node.assignees.map((assignee) => compileAssignee(compiler, assignee));
    return (frame, value) => {
      frame.thread.position = node;
      const items = collect(
        frame.thread.budget,
        elementsOf(value) ?? fail(`got ${typeOf(value)} in sequence assignment`),
      );
      if (items.length !== assignees.length)
        fail(
          `too ${items.length > assignees.length ? 'many' : 'few'} values to unpack (got ${items.length}, want ${assignees.length})`,
        );
      assignees.forEach((assign, index) => assign(frame, items[index] ?? null));
    };
  }
  const { objectOf, keyOf, write } = compileMember(compiler, node);
  return (frame, value) => {
    const [object, key] = [objectOf(frame), keyOf(frame)];
    frame.thread.position = node;
    write(object, key, value);
  };
}

/** `object[key]` or `object.name` in parts, so that an assignment evaluates each of them once. */
export interface Member {
  readonly objectOf: Evaluate;
  readonly keyOf: Evaluate;
  readonly read: typeof getIndex;
  readonly write: typeof setIndex;
}

export function compileMember(
  compiler: Compiler,
  node: Extract<Assignee, { object: Expression }>,
): Member {
  const objectOf = compiler.compileExpression(node.object);
  if (node.kind === 'index')
    return {
      objectOf,
      keyOf: compiler.compileExpression(node.index),
      read: getIndex,
      write: setIndex,
    };
  return {
    objectOf,
    keyOf: () => null,
    read: (object) => getAttribute(object, node.name),
    write: (object, _, value) => setAttribute(object, node.name, value),
  };
}
