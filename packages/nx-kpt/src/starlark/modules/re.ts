import type * as Re2 from 're2js';
import { re2 } from '../../support/library.ts';
import type { Arguments } from '../builtins/arguments.ts';
import { defineFunctions, defineModule } from '../builtins/builtin.ts';
import { fail } from '../errors.ts';
import { checkLength } from '../limits.ts';
import { fromUtf8, toUtf8 } from '../utf8.ts';
import { List, Tuple } from '../values/sequences.ts';
import { type Module, Struct } from '../values/struct.ts';
import type { Value } from '../values/value.ts';

interface Match {
  readonly start: number;
  readonly end: number;
  /** The whole match, then each group. */
  readonly groups: readonly string[];
}

/** `first` is the place of the argument after the pattern, which a compiled pattern does not take. */
type Operation = (pattern: Re2.RE2JS, args: Arguments, first: number) => Value;

/** They have the names of Python's functions, but the results of Go's. */
const OPERATIONS: Readonly<Record<string, Operation>> = {
  'search(pattern, string, flags?)': (pattern, args, first) => {
    const text = fromUtf8(args.string(first));
    const [match] = matchesIn(pattern, text, args);
    const byteOffset = (offset: number): bigint => BigInt(toUtf8(text.slice(0, offset)).length);
    return match ? new List([match.start, match.end].map(byteOffset)) : null;
  },
  'match(pattern, string, flags?)': (pattern, args, first) =>
    new List(
      Array.from(
        matchesIn(pattern, fromUtf8(args.string(first)), args),
        ({ groups }) => new Tuple(groups),
      ),
    ),
  'findall(pattern, string, flags?)': (pattern, args, first) =>
    new Tuple(
      Array.from(
        matchesIn(pattern, fromUtf8(args.string(first)), args),
        ({ groups }) => groups[0] ?? '',
      ),
    ),
  'split(pattern, string, maxsplit?, flags?)': (pattern, args, first) => {
    const text = fromUtf8(args.string(first));
    const maxParts = Number(args.int(first + 1, 0n));
    const parts: string[] = [];
    let offset = 0;
    for (const { start, end } of matchesIn(pattern, text, args)) {
      if (parts.length === maxParts - 1 || start === text.length) break;
      if (end > 0) parts.push(text.slice(offset, start));
      offset = end;
    }
    return new Tuple([...parts, text.slice(offset)].map(toUtf8));
  },
  'sub(pattern, repl, string, count?, flags?)': (pattern, args, first) => {
    const text = fromUtf8(args.string(first + 1));
    const names = new Map(Object.entries(pattern.namedGroups()));
    let result = '';
    let offset = 0;
    for (const { start, end, groups } of matchesIn(pattern, text, args)) {
      result += toUtf8(text.slice(offset, start));
      result += args.string(first).replace(/\$(\$|\w+|\{\w+\})/g, (_, reference: string) => {
        const name = reference.replace(/[{}]/g, '');
        return name === '$' ? '$' : (groups[names.get(name) ?? Number(name)] ?? '');
      });
      checkLength(result.length);
      offset = end;
    }
    return result + toUtf8(text.slice(offset));
  },
};

/** Regular expressions in Go's syntax, which run in linear time. The module keeps what it compiles. */
export function createRe(): Module {
  const { RE2JS, RE2JSException } = re2();
  const compiled = new Map<string, Re2.RE2JS>();
  const patternOf = (args: Arguments): Re2.RE2JS => {
    const source = args.string(0);
    try {
      const pattern = compiled.get(source) ?? RE2JS.compile(fromUtf8(source));
      compiled.set(source, pattern);
      return pattern;
    } catch (error) {
      if (error instanceof RE2JSException) fail(toUtf8(error.message));
      throw error;
    }
  };
  const operations = Object.entries(OPERATIONS);
  return defineModule('re', {
    ...Object.fromEntries(
      operations.map(([signature, run]) => [
        signature,
        (args: Arguments) => run(patternOf(args), args, 1),
      ]),
    ),
    'compile(pattern, flags?)': (outer) => {
      const pattern = patternOf(outer);
      const methods = operations.map(
        ([signature, run]) =>
          [signature.replace('pattern, ', ''), (args: Arguments) => run(pattern, args, 0)] as const,
      );
      return new Struct(defineFunctions(Object.fromEntries(methods)));
    },
  });
}

/** As in Go, an empty match right after another match does not count. */
function* matchesIn(pattern: Re2.RE2JS, text: string, { budget }: Arguments): Iterable<Match> {
  budget.spend(text.length);
  const matcher = pattern.matcher(text);
  for (let previousEnd = -1; matcher.find(); previousEnd = matcher.end()) {
    budget.spend(1);
    if (matcher.end() === previousEnd) continue;
    const groups = Array.from({ length: matcher.groupCount() + 1 }, (_, group) =>
      toUtf8(matcher.group(group) ?? ''),
    );
    yield { start: matcher.start(), end: matcher.end(), groups };
  }
}
