import { getAttribute } from '../builtins/attributes.ts';
import { UNIVERSE } from '../builtins/universe.ts';
import { type Position, fail } from '../errors.ts';
import type { Binary, Call, Expression, FunctionLiteral, Identifier } from '../syntax/tree.ts';
import { getIndex, getSlice } from '../values/indexing.ts';
import { unary } from '../values/operators.ts';
import { Bytes, List, Tuple } from '../values/sequences.ts';
import { Dict } from '../values/tables.ts';
import {
  type Keywords,
  type Thread,
  type Value,
  call,
  collect,
  elementsOf,
  isTrue,
  typeOf,
} from '../values/value.ts';
import { compileComprehension, compileDict } from './collections.ts';
import { type Compiler, type Evaluate, type Frame, valueOf } from './frame.ts';
import { type Definition, StarlarkFunction } from './function.ts';
import { operationOf } from './operators.ts';

export function compileExpression(compiler: Compiler, node: Expression): Evaluate {
  const compile = (child: Expression): Evaluate => compileExpression(compiler, child);
  switch (node.kind) {
    case 'constant': {
      const value = typeof node.value === 'object' ? new Bytes(node.value.bytes) : node.value;
      return () => value;
    }
    case 'identifier':
      return compileIdentifier(compiler, node);
    case 'list':
    case 'tuple': {
      const items = node.items.map(compile);
      const Sequence = node.kind === 'list' ? List : Tuple;
      return (frame) => new Sequence(items.map((item) => item(frame)));
    }
    case 'dict':
      return compileDict(compiler, node.entries);
    case 'conditional': {
      const [condition, ifTrue, ifFalse] = [
        compile(node.condition),
        compile(node.ifTrue),
        compile(node.ifFalse),
      ];
      return (frame) => (isTrue(condition(frame)) ? ifTrue(frame) : ifFalse(frame));
    }
    case 'unary':
      return apply(node, compile(node.operand), (operand) => unary(node.operator, operand));
    case 'dot':
      return apply(node, compile(node.object), (object) => getAttribute(object, node.name));
    case 'index':
      return applyToBoth(node, compile(node.object), compile(node.index), getIndex);
    case 'slice': {
      const object = compile(node.object);
      const bounds = node.bounds.map((bound) => bound && compile(bound));
      return (frame) => {
        const [sequence = null, ...values] = [object, ...bounds].map(
          (part) => part?.(frame) ?? null,
        );
        frame.thread.position = node;
        return getSlice(frame.thread.budget, sequence, values);
      };
    }
    case 'binary':
      return compileBinary(node, compile(node.left), compile(node.right));
    case 'call':
      return compileCall(compiler, node);
    case 'comprehension':
      return compileComprehension(compiler, node);
    case 'function':
      return compileFunction(compiler, node);
  }
}

/** Evaluates an operand, then runs an operation whose errors belong to `position`. */
function apply<T>(
  position: Position,
  operand: Evaluate,
  operate: (value: Value, thread: Thread) => T,
): (frame: Frame) => T {
  return (frame) => {
    const value = operand(frame);
    frame.thread.position = position;
    return operate(value, frame.thread);
  };
}

function applyToBoth(
  position: Position,
  left: Evaluate,
  right: Evaluate,
  operate: (left: Value, right: Value, thread: Thread) => Value,
): Evaluate {
  return (frame) => {
    const first = left(frame);
    const second = right(frame);
    frame.thread.position = position;
    return operate(first, second, frame.thread);
  };
}

function compileIdentifier({ variables }: Compiler, node: Identifier): Evaluate {
  const { name } = node;
  const variable = variables.get(node);
  if (!variable) {
    const universal = UNIVERSE.get(name) ?? null;
    return ({ predeclared }) => predeclared.get(name) ?? universal;
  }
  return (frame) => {
    const value = valueOf(frame, variable);
    if (value !== undefined) return value;
    frame.thread.position = node;
    return fail(`${variable.scope} variable ${name} referenced before assignment`);
  };
}

function compileBinary(node: Binary, left: Evaluate, right: Evaluate): Evaluate {
  const { operator } = node;
  if (operator === 'and' || operator === 'or') {
    return (frame) => {
      const value = left(frame);
      return isTrue(value) === (operator === 'or') ? value : right(frame);
    };
  }
  const operate = operationOf(operator);
  return applyToBoth(node, left, right, (first, second, { budget }) =>
    operate(budget, first, second),
  );
}

function compileCall(compiler: Compiler, node: Call): Evaluate {
  const compile = (child: Expression): Evaluate => compileExpression(compiler, child);
  const callee = compile(node.callee);
  const positional = node.positional.map(compile);
  const keywords = Array.from(node.keywords, ([name, value]) => [name, compile(value)] as const);
  const rest = node.rest && apply(node, compile(node.rest), spreadPositional);
  const restKeywords = node.restKeywords && apply(node, compile(node.restKeywords), spreadKeywords);
  return (frame) => {
    const assignee = callee(frame);
    let values = positional.map((argument) => argument(frame));
    let named: Keywords = keywords.map(([name, argument]) => [name, argument(frame)]);
    if (rest) values = values.concat(rest(frame));
    if (restKeywords) named = named.concat(restKeywords(frame));
    frame.thread.position = node;
    return call(frame.thread, assignee, values, named);
  };
}

function spreadPositional(value: Value, { budget }: Thread): Value[] {
  return collect(
    budget,
    elementsOf(value) ?? fail(`argument after * must be iterable, not ${typeOf(value)}`),
  );
}

function spreadKeywords(value: Value, { budget }: Thread): Keywords {
  if (!(value instanceof Dict)) fail(`argument after ** must be a mapping, not ${typeOf(value)}`);
  budget.spend(value.length());
  return Array.from(value.pairs(), ([name, argument]) =>
    typeof name === 'string'
      ? [name, argument]
      : fail(`keywords must be strings, not ${typeOf(name)}`),
  );
}

function compileFunction(compiler: Compiler, node: FunctionLiteral): Evaluate {
  const { name, parameters } = node;
  const definition: Definition = {
    name,
    parameters,
    names: parameters.named.map((parameter) => parameter.name.name),
    captures: compiler.captures.get(node) ?? [],
    mayRecurse: compiler.dialect.recursion ?? false,
    body: compiler.compileBlock(node.body),
  };
  const defaults = parameters.named.map(
    ({ fallback }) => fallback && compileExpression(compiler, fallback),
  );
  return (frame) =>
    new StarlarkFunction(
      definition,
      defaults.map((fallback) => fallback?.(frame)),
      frame,
    );
}
