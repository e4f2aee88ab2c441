import type * as Re2 from 're2js';
import { DiagnosticError, messageOf } from '../../support/diagnostic.ts';
import { re2 } from '../../support/library.ts';

/** The groups of the first match in a text, the whole match first. */
export type Matcher = (text: string) => string[] | undefined;

/** Compiles a user's expression as Go does: in its syntax, and to run in linear time. */
export function compileRegex(source: string): Matcher {
  const pattern = compile(source);
  return (text) => {
    const matcher = pattern.matcher(text);
    if (!matcher.find()) return undefined;
    const length = matcher.groupCount() + 1;
    return Array.from({ length }, (_, group) => matcher.group(group) ?? '');
  };
}

function compile(source: string): Re2.RE2JS {
  try {
    return re2().RE2JS.compile(source);
  } catch (error) {
    throw new DiagnosticError(
      'regex-invalid',
      `"${source}" is not a valid regular expression (${messageOf(error)}).`,
      { remedy: "Write it in Go's syntax, which has no lookaround and no backreferences." },
    );
  }
}
