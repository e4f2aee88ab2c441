import { suggestion, syntaxError } from '../errors.ts';
import type {
  Block,
  Comprehension,
  Entry,
  Expression,
  FunctionLiteral,
  Identifier,
  Statement,
  Assignee,
} from './tree.ts';

/** The features that standard Starlark leaves out. */
export interface Dialect {
  readonly sets?: boolean;
  /** Recursive functions and `while`. */
  readonly recursion?: boolean;
  /** Assigning a global twice, and `if`, `for` and `while` outside a function. */
  readonly globalReassign?: boolean;
}

/** Where a variable is kept: in a slot of the frame that is `hops` functions further out. */
export interface Variable {
  readonly scope: 'local' | 'global';
  readonly hops: number;
  readonly slot: number;
}

export interface Resolution {
  /** An identifier that is not here names something predeclared. */
  readonly variables: ReadonlyMap<Identifier, Variable>;
  readonly globals: ReadonlyMap<string, number>;
  /** The variables of enclosing functions that a function uses, counted from its own frame. */
  readonly captures: ReadonlyMap<FunctionLiteral, readonly Variable[]>;
}

/** The file, a function, or a comprehension, which keeps its variables in its parent's frame. */
interface Scope {
  readonly parent?: Scope;
  readonly frame: { slots: number; readonly captures: Variable[] };
  readonly names: Map<string, Variable>;
}

/** Finds the variable that each name stands for, and the errors that need no run. */
export function resolve(
  file: Block,
  predeclared: ReadonlySet<string>,
  dialect: Dialect,
): Resolution {
  return new Resolver(predeclared, dialect).resolve(file);
}

class Resolver {
  readonly #predeclared: ReadonlySet<string>;
  readonly #dialect: Dialect;
  readonly #variables = new Map<Identifier, Variable>();
  readonly #captures = new Map<FunctionLiteral, Variable[]>();
  /** A name may be used above its assignment, so uses are looked up at the end. */
  readonly #uses: [Identifier, Scope][] = [];
  readonly #file: Scope = { frame: { slots: 0, captures: [] }, names: new Map() };
  #scope = this.#file;

  constructor(predeclared: ReadonlySet<string>, dialect: Dialect) {
    this.#predeclared = predeclared;
    this.#dialect = dialect;
  }

  resolve(file: Block): Resolution {
    for (const statement of file) {
      if (statement.kind !== 'load') this.#statement(statement, false);
      else for (const { local } of statement.names) this.#bind(local, 'local');
    }
    for (const [identifier, scope] of this.#uses) this.#lookUp(identifier, scope);
    const globals = [...this.#file.names].filter(([, { scope }]) => scope === 'global');
    return {
      variables: this.#variables,
      globals: new Map(globals.map(([name, { slot }]) => [name, slot])),
      captures: this.#captures,
    };
  }

  #block(block: Block, inLoop: boolean): void {
    for (const statement of block) this.#statement(statement, inLoop);
  }

  #statement(node: Statement, inLoop: boolean): void {
    const isTopLevel = this.#scope === this.#file;
    if (isTopLevel && (node.kind === 'return' || ('body' in node && !this.#dialect.globalReassign)))
      syntaxError(node, `${node.kind} statement not within a function`);

    switch (node.kind) {
      case 'load':
        return syntaxError(node, 'load statement within a function, a loop or a conditional');
      case 'expression':
      case 'return':
        this.#expressions([node.value]);
        return;
      case 'assign':
      case 'update':
        this.#expression(node.value);
        this.#target(node.assignee);
        return;
      case 'if':
        this.#expression(node.condition);
        this.#block([...node.body, ...node.otherwise], inLoop);
        return;
      case 'for':
        this.#expression(node.iterable);
        this.#target(node.assignee);
        this.#block(node.body, true);
        return;
      case 'while':
        if (!this.#dialect.recursion)
          syntaxError(node, 'this Starlark dialect does not support while loops');
        this.#expression(node.condition);
        this.#block(node.body, true);
        return;
      default:
        if (node.kind !== 'pass' && !inLoop) syntaxError(node, `${node.kind} not in a loop`);
    }
  }

  #target(node: Assignee): void {
    if (node.kind === 'identifier') this.#bind(node);
    else if (node.kind === 'unpack') for (const assignee of node.assignees) this.#target(assignee);
    else this.#expression(node);
  }

  #expressions(nodes: readonly (Expression | Entry | undefined)[]): void {
    for (const node of nodes) if (node) this.#expression(node);
  }

  #expression(node: Expression | Entry): void {
    if (node.kind === 'function') this.#function(node);
    else if (node.kind === 'comprehension') this.#comprehension(node);
    else if (node.kind !== 'identifier') this.#expressions(operandsOf(node));
    // In this dialect, `list = list(x)` at the top level reads the predeclared `list`.
    else if (this.#dialect.globalReassign && this.#scope === this.#file)
      this.#lookUp(node, this.#file);
    else this.#uses.push([node, this.#scope]);
  }

  #function(node: FunctionLiteral): void {
    const { named, rest, restKeywords } = node.parameters;
    this.#expressions(named.map(({ fallback }) => fallback));
    const frame = { slots: 0, captures: [] };
    this.#captures.set(node, frame.captures);
    this.#within(frame, () => {
      // Parameters take the first slots, in this order.
      for (const parameter of [...named.map(({ name }) => name), rest, restKeywords]) {
        if (!parameter) continue;
        if (this.#scope.names.has(parameter.name))
          syntaxError(parameter, `duplicate parameter: ${parameter.name}`);
        this.#bind(parameter);
      }
      this.#block(node.body, false);
    });
  }

  /** The first iterable is the only part that cannot see the comprehension's variables. */
  #comprehension({ body, clauses }: Comprehension): void {
    const [first, ...others] = clauses.map((clause) =>
      clause.kind === 'for' ? clause.iterable : clause.condition,
    );
    this.#expressions([first]);
    this.#within(this.#scope.frame, () => {
      for (const clause of clauses) if (clause.kind === 'for') this.#target(clause.assignee);
      this.#expressions([...others, body]);
    });
  }

  #within(frame: Scope['frame'], action: () => void): void {
    const parent = this.#scope;
    this.#scope = { parent, frame, names: new Map() };
    action();
    this.#scope = parent;
  }

  #bind(
    identifier: Identifier,
    scope: Variable['scope'] = this.#scope === this.#file ? 'global' : 'local',
  ): void {
    const { names, frame } = this.#scope;
    const known = names.get(identifier.name);
    if (known && this.#scope === this.#file && !this.#dialect.globalReassign)
      syntaxError(identifier, `cannot reassign ${known.scope} ${identifier.name}`);
    const variable = known ?? { scope, hops: 0, slot: frame.slots++ };
    names.set(identifier.name, variable);
    this.#variables.set(identifier, variable);
  }

  #lookUp(identifier: Identifier, start: Scope): void {
    const { name } = identifier;
    const scopes: Scope[] = [];
    for (let scope: Scope | undefined = start; scope; scope = scope.parent) {
      scopes.push(scope);
      const variable = scope.names.get(name);
      if (!variable) continue;
      const inner = [...new Set(scopes.map(({ frame }) => frame))].slice(0, -1);
      if (scope !== this.#file)
        inner.forEach((frame, index) =>
          frame.captures.push({ ...variable, hops: inner.length - index }),
        );
      this.#variables.set(identifier, { ...variable, hops: inner.length });
      return;
    }
    if (name === 'set' && !this.#dialect.sets)
      syntaxError(identifier, 'this Starlark dialect does not support sets');
    if (this.#predeclared.has(name)) return;
    const visible = [...scopes.flatMap(({ names }) => [...names.keys()]), ...this.#predeclared];
    syntaxError(identifier, `undefined: ${name}${suggestion(name, visible)}`);
  }
}

function operandsOf(
  node: Exclude<Expression | Entry, FunctionLiteral | Comprehension | Identifier>,
): readonly (Expression | Entry | undefined)[] {
  switch (node.kind) {
    case 'constant':
      return [];
    case 'list':
    case 'tuple':
      return node.items;
    case 'dict':
      return node.entries;
    case 'entry':
      return [node.key, node.value];
    case 'unary':
      return [node.operand];
    case 'binary':
      return [node.left, node.right];
    case 'conditional':
      return [node.condition, node.ifTrue, node.ifFalse];
    case 'dot':
      return [node.object];
    case 'index':
      return [node.object, node.index];
    case 'slice':
      return [node.object, ...node.bounds];
    case 'call':
      return [
        node.callee,
        ...node.positional,
        ...node.keywords.values(),
        node.rest,
        node.restKeywords,
      ];
  }
}
