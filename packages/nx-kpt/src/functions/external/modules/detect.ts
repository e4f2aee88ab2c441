import { resolve } from 'node:path';
import type { Sources } from '../../../package/sources.ts';
import { DiagnosticError } from '../../../support/diagnostic.ts';
import { type Command, isFile } from '../exec.ts';
import { SCRIPT } from './imports.ts';

/**
 * The absolute path of the function module that a command names as its program. A script with a
 * `#!` line that does not use `defineFunction` is an ordinary program.
 */
export function moduleOf(
  { program, args, cwd = '.' }: Command,
  sources: Sources,
): string | undefined {
  const path = resolve(cwd, program);
  if (!SCRIPT.test(path) || !isFile(path)) return undefined;
  const text = sources.text(path);
  if (text.startsWith('#!') && !text.includes('defineFunction')) return undefined;
  if (args.length === 0) return path;
  throw new DiagnosticError('exec-invalid', 'is a module, which takes no arguments.', {
    remedy: 'Give the step a configMap or a configPath instead.',
  });
}
