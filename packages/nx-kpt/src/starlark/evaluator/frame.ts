import { type Position, StarlarkError } from '../errors.ts';
import type { Dialect, Resolution, Variable } from '../syntax/resolver.ts';
import type { Block, Expression } from '../syntax/tree.ts';
import type { Exports, Thread, Value } from '../values/value.ts';

/** The variables of one call, or of the file. */
export interface Frame {
  readonly thread: Thread;
  readonly predeclared: Exports;
  /** The frame in which the function was defined. */
  readonly parent: Frame | undefined;
  readonly slots: (Value | undefined)[];
  result: Value;
}

/** The evaluator compiles each node into a closure once, so that no run walks the tree. */
export type Evaluate = (frame: Frame) => Value;
export type Assign = (frame: Frame, value: Value) => void;
/** Returns the statement that ended a block early, if one did. */
export type Execute = (frame: Frame) => 'break' | 'continue' | 'return' | undefined;

export interface Compiler extends Resolution {
  readonly dialect: Dialect;
  /** Passed in to avoid an import cycle, as statements and expressions contain each other. */
  readonly compileBlock: (block: Block) => Execute;
  readonly compileExpression: (node: Expression) => Evaluate;
}

export function valueOf(frame: Frame, { hops, slot }: Variable): Value | undefined {
  let owner: Frame | undefined = frame;
  for (let hop = 0; hop < hops; hop += 1) owner = owner?.parent;
  return owner?.slots[slot];
}

/** Gives an error the position of the operation that threw it, unless it has one. */
export function locate(error: unknown, { line, column }: Position): unknown {
  // Deeply nested expressions or values can fill JavaScript's stack before any limit of ours.
  if (isStackOverflow(error))
    return new StarlarkError(
      'limit',
      'Starlark stack overflow: calls or values are nested too deeply',
      { line, column },
    );
  if (error instanceof StarlarkError) error.position ??= { line, column };
  return error;
}

export function isStackOverflow(error: unknown): boolean {
  return (error as Partial<Error> | undefined)?.message === 'Maximum call stack size exceeded';
}
