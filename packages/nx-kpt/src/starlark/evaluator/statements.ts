import { fail, suggestion } from '../errors.ts';
import type { Block, Load, Statement, Update } from '../syntax/tree.ts';
import { fromUtf8 } from '../utf8.ts';
import { update } from '../values/operators.ts';
import { type Value, freeze, isTrue } from '../values/value.ts';
import { compileAssignee, compileMember } from './assignees.ts';
import { compileIterable } from './collections.ts';
import { compileExpression } from './expressions.ts';
import type { Compiler, Execute, Frame } from './frame.ts';

export function compileBlock(compiler: Compiler, block: Block): Execute {
  const statements = block.map((node) => ({ node, execute: compileStatement(compiler, node) }));
  return (frame) => {
    const { thread } = frame;
    for (const { node, execute } of statements) {
      thread.position = node;
      thread.budget.spend(1);
      const exit = execute(frame);
      if (exit) return exit;
    }
    return undefined;
  };
}

function compileStatement(compiler: Compiler, node: Statement): Execute {
  switch (node.kind) {
    case 'pass':
      return () => undefined;
    case 'break':
    case 'continue': {
      const { kind } = node;
      return () => kind;
    }
    case 'return': {
      const value = node.value && compileExpression(compiler, node.value);
      return (frame) => {
        frame.result = value ? value(frame) : null;
        return 'return';
      };
    }
    case 'expression':
      return simple(compileExpression(compiler, node.value));
    case 'assign': {
      const value = compileExpression(compiler, node.value);
      const assign = compileAssignee(compiler, node.assignee);
      return simple((frame) => assign(frame, value(frame)));
    }
    case 'update':
      return simple(compileUpdate(compiler, node));
    case 'load':
      return simple(compileLoad(compiler, node));
    case 'if': {
      const condition = compileExpression(compiler, node.condition);
      const body = compileBlock(compiler, node.body);
      const otherwise = compileBlock(compiler, node.otherwise);
      return (frame) => (isTrue(condition(frame)) ? body(frame) : otherwise(frame));
    }
    case 'while': {
      const condition = compileExpression(compiler, node.condition);
      const body = compileBlock(compiler, node.body);
      return (frame) => {
        while (isTrue(condition(frame))) {
          const exit = body(frame);
          if (exit === 'return') return exit;
          if (exit === 'break') break;
        }
        return undefined;
      };
    }
    case 'for': {
      const elements = compileIterable(compiler, node.iterable);
      const assign = compileAssignee(compiler, node.assignee);
      const body = compileBlock(compiler, node.body);
      return (frame) => {
        for (const element of elements(frame)) {
          assign(frame, element);
          const exit = body(frame);
          if (exit === 'return') return exit;
          if (exit === 'break') break;
        }
        return undefined;
      };
    }
  }
}

/** A statement after which the block always goes on. */
function simple(action: (frame: Frame) => unknown): Execute {
  return (frame) => {
    action(frame);
    return undefined;
  };
}

function compileUpdate(compiler: Compiler, node: Update): (frame: Frame) => void {
  const { assignee, operator } = node;
  const operandOf = compileExpression(compiler, node.value);
  const updated = (frame: Frame, old: Value): Value => {
    const operand = operandOf(frame);
    frame.thread.position = node;
    return update(frame.thread.budget, operator, old, operand);
  };
  if (assignee.kind === 'identifier') {
    const read = compileExpression(compiler, assignee);
    const assign = compileAssignee(compiler, assignee);
    return (frame) => assign(frame, updated(frame, read(frame)));
  }
  const { objectOf, keyOf, read, write } = compileMember(compiler, assignee);
  return (frame) => {
    const [object, key] = [objectOf(frame), keyOf(frame)];
    frame.thread.position = assignee;
    write(object, key, updated(frame, read(object, key)));
  };
}

function compileLoad(compiler: Compiler, { module, names }: Load): (frame: Frame) => void {
  const imports = names.map(({ local, exported }) => ({
    exported,
    assign: compileAssignee(compiler, local),
  }));
  return (frame) => {
    const exports = frame.thread.load(fromUtf8(module));
    for (const { exported, assign } of imports) {
      const value = exports.get(exported);
      if (value === undefined)
        fail(
          `load: name ${exported} not found in module ${module}${suggestion(exported, [...exports.keys()])}`,
        );
      freeze([value]);
      assign(frame, value);
    }
  };
}
