import { fail } from '../errors.ts';
import type { Clause, Comprehension, Entry, Expression } from '../syntax/tree.ts';
import { repr } from '../values/repr.ts';
import { List } from '../values/sequences.ts';
import { Dict } from '../values/tables.ts';
import { type Value, elementsOf, isTrue, typeOf } from '../values/value.ts';
import { compileAssignee } from './assignees.ts';
import type { Compiler, Evaluate, Frame } from './frame.ts';

export function compileIterable(
  compiler: Compiler,
  node: Expression,
): (frame: Frame) => Iterable<Value> {
  const iterable = compiler.compileExpression(node);
  return (frame) => {
    const value = iterable(frame);
    frame.thread.position = node;
    return elementsOf(value) ?? fail(`${typeOf(value)} value is not iterable`);
  };
}

export function compileDict(compiler: Compiler, nodes: readonly Entry[]): Evaluate {
  const entries = nodes.map((node) => compileEntry(compiler, node, { isUnique: true }));
  return (frame) => {
    const dict = new Dict();
    for (const addTo of entries) addTo(frame, dict);
    return dict;
  };
}

/** Adds to the list or dict that is being made. */
type Add<Result> = (frame: Frame, result: Result) => void;

function compileEntry(
  compiler: Compiler,
  node: Entry,
  { isUnique }: { isUnique: boolean },
): Add<Dict> {
  const keyOf = compiler.compileExpression(node.key);
  const valueOf = compiler.compileExpression(node.value);
  return (frame, dict) => {
    const [key, value] = [keyOf(frame), valueOf(frame)];
    frame.thread.position = node;
    if (isUnique && dict.has(key)) fail(`duplicate key: ${repr(key)}`);
    dict.set(key, value);
  };
}

export function compileComprehension(
  compiler: Compiler,
  { body, clauses }: Comprehension,
): Evaluate {
  const collectInto = <Result extends Value>(
    Collection: new () => Result,
    add: Add<Result>,
  ): Evaluate => {
    const fill = clauses.reduceRight(
      (inner, clause) => compileClause(compiler, clause, inner),
      add,
    );
    return (frame) => {
      const result = new Collection();
      fill(frame, result);
      return result;
    };
  };
  if (body.kind === 'entry')
    return collectInto(Dict, compileEntry(compiler, body, { isUnique: false }));
  const item = compiler.compileExpression(body);
  return collectInto(List, (frame, list) => list.append([item(frame)]));
}

function compileClause<Result>(compiler: Compiler, node: Clause, inner: Add<Result>): Add<Result> {
  if (node.kind === 'if') {
    const condition = compiler.compileExpression(node.condition);
    return (frame, result) => {
      if (isTrue(condition(frame))) inner(frame, result);
    };
  }
  const elements = compileIterable(compiler, node.iterable);
  const assign = compileAssignee(compiler, node.assignee);
  return (frame, result) => {
    for (const element of elements(frame)) {
      frame.thread.budget.spend(1);
      assign(frame, element);
      inner(frame, result);
    }
  };
}
