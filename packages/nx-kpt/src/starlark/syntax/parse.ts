import { type Position, syntaxError } from '../errors.ts';
import {
  asAssignee,
  parseExpression,
  parseExpressions,
  parseLoopAssignee,
  parseParameters,
} from './parse-expression.ts';
import { Tokens } from './tokens.ts';
import type { ArithmeticOperator, Block, Load, Statement } from './tree.ts';

const AUGMENTED_ASSIGNMENT = /^(\/\/|<<|>>|[-+*/%&|^])=$/;

export function parse(source: string): Block {
  return parseBlock(new Tokens(source), 'end of file');
}

function parseBlock(tokens: Tokens, end: string): Block {
  const lines: Block[] = [];
  while (!tokens.accept(end)) {
    const compound = parseCompound(tokens);
    lines.push(compound ? [compound] : parseLine(tokens));
  }
  return lines.flat();
}

/** A colon and the statements that it governs. */
function parseSuite(tokens: Tokens): Block {
  tokens.expect(':');
  if (!tokens.accept('newline')) return parseLine(tokens);
  tokens.expect('indent');
  return parseBlock(tokens, 'outdent');
}

function parseCompound(tokens: Tokens): Statement | undefined {
  const at = tokens.position;
  if (tokens.accept('if')) return parseIf(tokens, at);
  if (tokens.accept('while'))
    return { ...at, kind: 'while', condition: parseExpression(tokens), body: parseSuite(tokens) };
  if (tokens.accept('for')) {
    const assignee = parseLoopAssignee(tokens);
    return {
      ...at,
      kind: 'for',
      assignee,
      iterable: parseExpressions(tokens),
      body: parseSuite(tokens),
    };
  }
  if (!tokens.accept('def')) return undefined;
  const assignee = tokens.identifier();
  tokens.expect('(');
  const parameters = parseParameters(tokens, ')');
  const body = parseSuite(tokens);
  return {
    ...at,
    kind: 'assign',
    assignee,
    value: { ...at, kind: 'function', name: assignee.name, parameters, body },
  };
}

function parseIf(tokens: Tokens, at: Position): Statement {
  const branch = {
    ...at,
    kind: 'if',
    condition: parseExpression(tokens),
    body: parseSuite(tokens),
  } as const;
  const next = tokens.position;
  if (tokens.accept('elif')) return { ...branch, otherwise: [parseIf(tokens, next)] };
  return { ...branch, otherwise: tokens.accept('else') ? parseSuite(tokens) : [] };
}

function parseLine(tokens: Tokens): Block {
  const statements = [parseSimple(tokens)];
  while (tokens.accept(';') && !tokens.isAt('newline')) statements.push(parseSimple(tokens));
  tokens.expect('newline');
  return statements;
}

function parseSimple(tokens: Tokens): Statement {
  const at = tokens.position;
  for (const kind of ['break', 'continue', 'pass'] as const)
    if (tokens.accept(kind)) return { ...at, kind };
  if (tokens.accept('load')) return parseLoad(tokens, at);
  if (tokens.accept('return'))
    return {
      ...at,
      kind: 'return',
      value: tokens.isAt('newline', ';') ? undefined : parseExpressions(tokens),
    };

  const left = parseExpressions(tokens);
  if (tokens.accept('='))
    return { ...at, kind: 'assign', assignee: asAssignee(left), value: parseExpressions(tokens) };

  const operator = AUGMENTED_ASSIGNMENT.exec(tokens.peek().kind)?.[1] as
    ArithmeticOperator | undefined;
  if (!operator) return { ...at, kind: 'expression', value: left };
  const assignee = asAssignee(left);
  if (assignee.kind === 'unpack')
    syntaxError(at, `can't use a ${left.kind} in augmented assignment`);
  tokens.next();
  return { ...at, kind: 'update', operator, assignee, value: parseExpressions(tokens) };
}

function parseLoad(tokens: Tokens, at: Position): Load {
  const string = (): string => {
    if (!tokens.isAt('literal') || typeof tokens.peek().value !== 'string')
      tokens.unexpected('a string');
    return tokens.next().value as string;
  };
  tokens.expect('(');
  const module = string();
  if (!tokens.isAt(')')) tokens.expect(',');
  const names = tokens.listUntil(')', () => {
    const start = tokens.position;
    const alias = tokens.isAt('identifier') ? tokens.identifier() : undefined;
    if (alias) tokens.expect('=');
    const exported = string();
    if (exported.startsWith('_'))
      syntaxError(start, `load: names with leading underscores are not exported: ${exported}`);
    return {
      exported,
      local: alias ?? ({ ...start, kind: 'identifier', name: exported } as const),
    };
  });
  if (names.length === 0) syntaxError(at, 'load statement must import at least 1 symbol');
  return { ...at, kind: 'load', module, names };
}
