import { syntaxError } from '../errors.ts';
import type { Tokens } from './tokens.ts';
import type {
  BinaryOperator,
  Call,
  Clause,
  Constant,
  Entry,
  Expression,
  Identifier,
  Parameters,
  Assignee,
  UnaryOperator,
} from './tree.ts';

/** From the loosest to the tightest. `not` is the only unary operator among them. */
const LEVELS = [
  'or',
  'and',
  'not',
  '== != < > <= >= in',
  '|',
  '^',
  '&',
  '<< >>',
  '+ -',
  '* / // %',
];
const PRECEDENCE = new Map(
  LEVELS.flatMap((row, level) => row.split(' ').map((operator) => [operator, level] as const)),
);
const NOT = LEVELS.indexOf('not');
const COMPARISON = NOT + 1;

/** One expression, or several that make a tuple without parentheses. */
export function parseExpressions(tokens: Tokens, inBrackets = false): Expression {
  const at = tokens.position;
  const first = parseExpression(tokens);
  if (!tokens.isAt(',')) return first;
  const items = [first];
  while (tokens.accept(',') && !(inBrackets && tokens.isAt(')', ']')))
    items.push(parseExpression(tokens));
  return { ...at, kind: 'tuple', items };
}

export function parseExpression(tokens: Tokens): Expression {
  if (tokens.isAt('lambda')) return parseLambda(tokens, parseExpression);
  const ifTrue = parseBinary(tokens);
  const at = tokens.position;
  if (!tokens.accept('if')) return ifTrue;
  const condition = parseBinary(tokens);
  tokens.expect('else');
  return { ...at, kind: 'conditional', condition, ifTrue, ifFalse: parseExpression(tokens) };
}

/** In a comprehension's clause, an `if` starts the next clause and not a conditional expression. */
function parseCondition(tokens: Tokens): Expression {
  return tokens.isAt('lambda') ? parseLambda(tokens, parseCondition) : parseBinary(tokens);
}

function parseLambda(tokens: Tokens, parseBody: typeof parseExpression): Expression {
  const at = tokens.position;
  tokens.expect('lambda');
  const parameters = parseParameters(tokens, ':');
  const body = [{ ...at, kind: 'return', value: parseBody(tokens) } as const];
  return { ...at, kind: 'function', name: 'lambda', parameters, body };
}

export function parseParameters(tokens: Tokens, closer: string): Parameters {
  const named: Parameters['named'][number][] = [];
  const stars: { positionalCount?: number; rest?: Identifier; restKeywords?: Identifier } = {};
  tokens.listUntil(closer, () => {
    const at = tokens.position;
    if (stars.restKeywords) syntaxError(at, `no parameter may follow **${stars.restKeywords.name}`);
    if (tokens.accept('**')) {
      stars.restKeywords = tokens.identifier();
    } else if (tokens.accept('*')) {
      if (stars.positionalCount !== undefined) syntaxError(at, 'multiple * parameters not allowed');
      stars.positionalCount = named.length;
      if (tokens.isAt('identifier')) stars.rest = tokens.identifier();
      else if (tokens.peek(1).kind !== 'identifier')
        syntaxError(at, 'bare * must be followed by keyword-only parameters');
    } else {
      const name = tokens.identifier();
      const fallback = tokens.accept('=') ? parseExpression(tokens) : undefined;
      if (!fallback && stars.positionalCount === undefined && named.at(-1)?.fallback)
        syntaxError(at, 'required parameter may not follow optional');
      named.push({ name, fallback });
    }
  });
  return { named, positionalCount: named.length, ...stars };
}

function parseBinary(tokens: Tokens, lowest = 0): Expression {
  const start = tokens.position;
  let left: Expression =
    lowest <= NOT && tokens.accept('not')
      ? { ...start, kind: 'unary', operator: 'not', operand: parseBinary(tokens, NOT) }
      : parseUnary(tokens);

  for (let previous = -1; ;) {
    const at = tokens.position;
    const isNotIn = tokens.isAt('not');
    const level = isNotIn ? COMPARISON : (PRECEDENCE.get(tokens.peek().kind) ?? -1);
    if (level < lowest) return left;
    if (level === COMPARISON && previous === COMPARISON)
      syntaxError(at, 'comparisons cannot be chained (use "and", or parentheses)');
    const { kind } = tokens.next();
    if (isNotIn) tokens.expect('in');
    const operator = isNotIn ? 'not in' : (kind as BinaryOperator);
    left = { ...at, kind: 'binary', operator, left, right: parseBinary(tokens, level + 1) };
    previous = level;
  }
}

function parseUnary(tokens: Tokens): Expression {
  if (!tokens.isAt('+', '-', '~')) return parsePrimary(tokens);
  const { line, column, kind } = tokens.next();
  return {
    line,
    column,
    kind: 'unary',
    operator: kind as UnaryOperator,
    operand: parseUnary(tokens),
  };
}

function parsePrimary(tokens: Tokens): Expression {
  for (let object = parseOperand(tokens); ;) {
    const at = tokens.position;
    if (tokens.accept('.')) object = { ...at, kind: 'dot', object, name: tokens.identifier().name };
    else if (tokens.isAt('(')) object = parseCall(tokens, object);
    else if (tokens.isAt('[')) object = parseSubscript(tokens, object);
    else return object;
  }
}

function parseCall(tokens: Tokens, callee: Expression): Call {
  const start = tokens.position;
  const positional: Expression[] = [];
  const keywords = new Map<string, Expression>();
  const stars: { rest?: Expression; restKeywords?: Expression } = {};
  tokens.expect('(');
  tokens.listUntil(')', () => {
    const at = tokens.position;
    if (stars.restKeywords) syntaxError(at, 'no argument may follow **kwargs');
    if (stars.rest && !tokens.isAt('**')) syntaxError(at, 'only **kwargs may follow *args');
    if (tokens.accept('**')) {
      stars.restKeywords = parseExpression(tokens);
    } else if (tokens.accept('*')) {
      stars.rest = parseExpression(tokens);
    } else if (tokens.isAt('identifier') && tokens.peek(1).kind === '=') {
      const { name } = tokens.identifier();
      if (keywords.has(name)) syntaxError(at, `keyword argument "${name}" is repeated`);
      tokens.expect('=');
      keywords.set(name, parseExpression(tokens));
    } else {
      if (keywords.size > 0) syntaxError(at, 'positional argument may not follow named');
      positional.push(parseExpression(tokens));
    }
  });
  return { ...start, kind: 'call', callee, positional, keywords, ...stars };
}

function parseSubscript(tokens: Tokens, object: Expression): Expression {
  const at = tokens.position;
  tokens.expect('[');
  const index = tokens.isAt(':') ? undefined : parseExpressions(tokens, true);
  const bounds = [index];
  while (bounds.length < 3 && tokens.accept(':'))
    bounds.push(tokens.isAt(':', ']') ? undefined : parseExpression(tokens));
  tokens.expect(']');
  return index && bounds.length === 1
    ? { ...at, kind: 'index', object, index }
    : { ...at, kind: 'slice', object, bounds };
}

function parseOperand(tokens: Tokens): Expression {
  const at = tokens.position;
  if (tokens.isAt('identifier')) return tokens.identifier();
  if (tokens.isAt('literal'))
    return { ...at, kind: 'constant', value: tokens.next().value as Constant };
  if (tokens.accept('[')) {
    const { items, clauses } = parseDisplay(tokens, ']', parseExpression);
    return items[0] && clauses
      ? { ...at, kind: 'comprehension', body: items[0], clauses }
      : { ...at, kind: 'list', items };
  }
  if (tokens.accept('{')) {
    const { items, clauses } = parseDisplay(tokens, '}', parseEntry);
    return items[0] && clauses
      ? { ...at, kind: 'comprehension', body: items[0], clauses }
      : { ...at, kind: 'dict', entries: items };
  }
  if (!tokens.accept('(')) tokens.unexpected('an expression');
  const inner: Expression = tokens.isAt(')')
    ? { ...at, kind: 'tuple', items: [] }
    : parseExpressions(tokens, true);
  tokens.expect(')');
  return inner;
}

/** The inside of a list or a dict: its items, or the one item and the clauses of a comprehension. */
function parseDisplay<T>(
  tokens: Tokens,
  closer: string,
  parseItem: (tokens: Tokens) => T,
): { items: T[]; clauses?: Clause[] } {
  if (tokens.accept(closer)) return { items: [] };
  const first = parseItem(tokens);
  if (tokens.isAt('for')) return { items: [first], clauses: parseClauses(tokens, closer) };
  if (!tokens.isAt(closer)) tokens.expect(',');
  return { items: [first, ...tokens.listUntil(closer, () => parseItem(tokens))] };
}

function parseEntry(tokens: Tokens): Entry {
  const key = parseExpression(tokens);
  const { line, column } = tokens.expect(':');
  return { line, column, kind: 'entry', key, value: parseExpression(tokens) };
}

function parseClauses(tokens: Tokens, closer: string): Clause[] {
  const clauses: Clause[] = [];
  while (!tokens.accept(closer)) {
    const at = tokens.position;
    if (tokens.accept('if')) clauses.push({ ...at, kind: 'if', condition: parseCondition(tokens) });
    else if (tokens.accept('for'))
      clauses.push({
        ...at,
        kind: 'for',
        assignee: parseLoopAssignee(tokens),
        iterable: parseBinary(tokens),
      });
    else tokens.unexpected(`'${closer}', for or if`);
  }
  return clauses;
}

/** The variables of a `for`, and the `in` after them. */
export function parseLoopAssignee(tokens: Tokens): Assignee {
  const at = tokens.position;
  const first = asAssignee(parsePrimary(tokens));
  const assignees = [first];
  const isTuple = tokens.isAt(',');
  while (tokens.accept(',') && !tokens.isAt('in')) assignees.push(asAssignee(parsePrimary(tokens)));
  tokens.expect('in');
  return isTuple ? { ...at, kind: 'unpack', assignees } : first;
}

export function asAssignee(node: Expression): Assignee {
  switch (node.kind) {
    case 'identifier':
    case 'index':
    case 'dot':
      return node;
    case 'list':
    case 'tuple':
      return {
        line: node.line,
        column: node.column,
        kind: 'unpack',
        assignees: node.items.map(asAssignee),
      };
    default:
      return syntaxError(node, `can't assign to a ${node.kind} expression`);
  }
}
