import type * as Re2 from 're2js';
import { remember } from './collections.ts';
import { re2 } from './library.ts';

/** Compiles with Go's syntax, in an engine that never backtracks. An invalid pattern gives nothing. */
export function compilePattern(pattern: string): Re2.RE2JS | undefined {
  try {
    return re2().RE2JS.compile(pattern);
  } catch (error) {
    if (error instanceof re2().RE2JSException) return undefined;
    throw error;
  }
}

export class Patterns {
  readonly #compiled = new Map<string, Re2.RE2JS | undefined>();

  compile(pattern: string): Re2.RE2JS | undefined {
    return remember(this.#compiled, pattern, () => compilePattern(pattern));
  }
}
