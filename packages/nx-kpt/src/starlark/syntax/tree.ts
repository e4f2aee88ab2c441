import type { Position } from '../errors.ts';

/** A node's position is that of its operator, which is where an error in it is reported. */
type Node<Kind extends string, Fields = unknown> = Position & {
  readonly kind: Kind;
} & Readonly<Fields>;

export type Constant = string | bigint | number | { readonly bytes: string };

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '//' | '%' | '&' | '|' | '^' | '<<' | '>>';
export type OrderOperator = '<' | '<=' | '>' | '>=';
export type BinaryOperator =
  ArithmeticOperator | OrderOperator | '==' | '!=' | 'in' | 'not in' | 'and' | 'or';
export type UnaryOperator = '+' | '-' | '~' | 'not';

export type Identifier = Node<'identifier', { name: string }>;
export type Index = Node<'index', { object: Expression; index: Expression }>;
export type Dot = Node<'dot', { object: Expression; name: string }>;
export type Sequence = Node<'list' | 'tuple', { items: readonly Expression[] }>;
export type Entry = Node<'entry', { key: Expression; value: Expression }>;
export type Binary = Node<
  'binary',
  { operator: BinaryOperator; left: Expression; right: Expression }
>;
export type Slice = Node<
  'slice',
  { object: Expression; bounds: readonly (Expression | undefined)[] }
>;

export type Call = Node<
  'call',
  {
    callee: Expression;
    positional: readonly Expression[];
    keywords: ReadonlyMap<string, Expression>;
    /** `*args` */
    rest?: Expression;
    /** `**kwargs` */
    restKeywords?: Expression;
  }
>;

export type Clause =
  Node<'for', { assignee: Assignee; iterable: Expression }> | Node<'if', { condition: Expression }>;
export type Comprehension = Node<
  'comprehension',
  { body: Expression | Entry; clauses: readonly Clause[] }
>;

export interface Parameters {
  readonly named: readonly { readonly name: Identifier; readonly fallback?: Expression }[];
  /** How many of `named` stand before the `*`. */
  readonly positionalCount: number;
  readonly rest?: Identifier;
  readonly restKeywords?: Identifier;
}

/** A `lambda`, or the function of a `def`, which is parsed as an assignment. */
export type FunctionLiteral = Node<
  'function',
  { name: string; parameters: Parameters; body: Block }
>;

export type Expression =
  | Identifier
  | Index
  | Dot
  | Sequence
  | Binary
  | Slice
  | Call
  | Comprehension
  | FunctionLiteral
  | Node<'constant', { value: Constant }>
  | Node<'dict', { entries: readonly Entry[] }>
  | Node<'unary', { operator: UnaryOperator; operand: Expression }>
  | Node<'conditional', { condition: Expression; ifTrue: Expression; ifFalse: Expression }>;

export type Assignee =
  Identifier | Index | Dot | Node<'unpack', { assignees: readonly Assignee[] }>;

export type Load = Node<
  'load',
  { module: string; names: readonly { local: Identifier; exported: string }[] }
>;
export type Update = Node<
  'update',
  { operator: ArithmeticOperator; assignee: Identifier | Index | Dot; value: Expression }
>;

export type Statement =
  | Load
  | Update
  | Node<'expression', { value: Expression }>
  | Node<'assign', { assignee: Assignee; value: Expression }>
  | Node<'if', { condition: Expression; body: Block; otherwise: Block }>
  | Node<'for', { assignee: Assignee; iterable: Expression; body: Block }>
  | Node<'while', { condition: Expression; body: Block }>
  | Node<'return', { value?: Expression }>
  | Node<'break' | 'continue' | 'pass'>;

export type Block = readonly Statement[];
