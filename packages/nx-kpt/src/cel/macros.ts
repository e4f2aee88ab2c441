import { type ASTNode, type Environment, Optional, ParseError } from '@marcbachmann/cel-js';
import { compareValues, define, fail } from './library.ts';
import { celEntries, isPlainObject } from './values.ts';

// The parts of the library's macro interface that we use. It publishes no types for them.
interface Scope {
  forkWithVariable(name: string, type: unknown): Scope;
  setIterValue(value: unknown, evaluator: Evaluator): Scope;
}
interface Checker {
  check(node: ASTNode, scope: Scope): unknown;
  getType(name: string): unknown;
}
interface Evaluator {
  run(node: ASTNode, scope: Scope): unknown;
  getType(name: string): unknown;
}
interface Call {
  readonly receiver: ASTNode;
  readonly args: ASTNode[];
}
interface Macro {
  readonly async: false;
  typeCheck(checker: Checker, macro: Macro, scope: Scope): unknown;
  evaluate(evaluator: Evaluator, macro: Macro, scope: Scope): unknown;
}

/** One of a macro's expressions, as a function of the variables that the macro binds. */
type Body = (...values: unknown[]) => unknown;

const always: Body = () => true;

/** `has`, the comprehensions with two variables, `sortBy`, and the rest of the optional library. */
export function defineMacros(environment: Environment): void {
  define(environment, {
    'has__(ast): bool': has,
    'list.all(ast, ast, ast): bool': binding(2, 'bool', (range, test) => !some(range, test, false)),
    'list.exists(ast, ast, ast): bool': binding(2, 'bool', (range, test) =>
      some(range, test, true),
    ),
    'list.sortBy(ast, ast): list': binding(1, 'list', (range, key) =>
      entries(range)
        .map(([, item]) => [key(item), item])
        .sort(([left], [right]) => compareValues(left, right))
        .map(([, item]) => item),
    ),
    'optional.optMap(ast, ast): optional<dyn>': binding(1, 'optional<dyn>', (optional, map) =>
      flatMap(optional, (value) => Optional.of(map(value))),
    ),
    'optional.optFlatMap(ast, ast): optional<dyn>': binding(1, 'optional<dyn>', flatMap),
    'OptionalNamespace.ofNonZeroValue(dyn): optional<dyn>': (_: unknown, value: unknown) =>
      Optional.of(value && celEntries(value)?.length !== 0 ? value : undefined),
  });

  for (const name of ['existsOne', 'exists_one']) {
    const macro = binding(2, 'bool', (range, test) => select(range, test, always).length === 1);
    define(environment, { [`list.${name}(ast, ast, ast): bool`]: macro });
  }

  const transforms: Record<string, [type: string, collect: (pairs: Pair[]) => unknown]> = {
    transformList: ['list', (pairs) => pairs.map(([, value]) => value)],
    transformMap: ['map', (pairs) => new Map(pairs)],
    transformMapEntry: ['map', (pairs) => mapOfUnique(pairs.flatMap(([, map]) => entries(map)))],
  };
  for (const [name, [type, collect]] of Object.entries(transforms)) {
    define(environment, {
      [`list.${name}(ast, ast, ast): ${type}`]: binding(2, type, (range, transform) =>
        collect(select(range, always, transform)),
      ),
      [`list.${name}(ast, ast, ast, ast): ${type}`]: binding(2, type, (range, test, transform) =>
        collect(select(range, test, transform)),
      ),
    });
  }
}

function has({ args: [field] }: Call): Macro {
  if (field?.op !== '.') throw new ParseError('has() takes a field, such as has(a.b)');
  const [operand, name] = field.args;
  return {
    async: false,
    typeCheck(checker, _, scope) {
      checker.check(operand, scope);
      return checker.getType('bool');
    },
    evaluate(evaluator, _, scope) {
      const found = evaluator.run(operand, scope);
      const parent: unknown = found instanceof Optional ? found.orValue(null) : found;
      if (parent instanceof Map) return parent.has(name);
      return isPlainObject(parent) && Object.hasOwn(parent, name);
    },
  };
}

/** A macro whose first `count` arguments name variables, which its other arguments can use. */
function binding(
  count: number,
  type: string,
  run: (receiver: unknown, ...bodies: [Body, Body]) => unknown,
): (call: Call) => Macro {
  return ({ receiver, args }) => {
    const names = args.slice(0, count).map((node) => {
      if (node.op !== 'id') throw new ParseError('a macro needs the name of a variable');
      return node.args;
    });
    const expressions = args.slice(count);
    return {
      async: false,
      typeCheck(checker, _, scope) {
        checker.check(receiver, scope);
        const dyn = checker.getType('dyn');
        const inner = names.reduce((outer, name) => outer.forkWithVariable(name, dyn), scope);
        for (const expression of expressions) checker.check(expression, inner);
        return checker.getType(type);
      },
      evaluate(evaluator, _, scope) {
        const dyn = evaluator.getType('dyn');
        const bind = (values: unknown[]): Scope =>
          names.reduce(
            (outer, name, i) =>
              outer.forkWithVariable(name, dyn).setIterValue(values[i], evaluator),
            scope,
          );
        const bodies = expressions.map(
          (expression): Body =>
            (...values) =>
              evaluator.run(expression, bind(values)),
        );
        return run(evaluator.run(receiver, scope), ...(bodies as [Body, Body]));
      },
    };
  };
}

type Pair = [key: unknown, value: unknown];

function entries(range: unknown): Pair[] {
  return celEntries(range) ?? fail('only a list or a map has entries');
}

function asBool(value: unknown): boolean {
  return typeof value === 'boolean' ? value : fail('a predicate must give a bool');
}

/** Whether `test` gives `wanted` for any entry. As with `||`, a match outweighs others' errors. */
function some(range: unknown, test: Body, wanted: boolean): boolean {
  const errors: unknown[] = [];
  for (const entry of entries(range)) {
    try {
      if (asBool(test(...entry)) === wanted) return true;
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
  return false;
}

function select(range: unknown, test: Body, transform: Body): Pair[] {
  return entries(range)
    .filter((entry) => asBool(test(...entry)))
    .map(([key, value]) => [key, transform(key, value)]);
}

function mapOfUnique(pairs: Pair[]): Map<unknown, unknown> {
  const map = new Map(pairs);
  return map.size === pairs.length ? map : fail('a key is inserted twice');
}

function flatMap(optional: unknown, map: Body): unknown {
  if (!(optional instanceof Optional)) return fail('the receiver must be an optional');
  return optional.hasValue() ? map(optional.value()) : optional;
}
