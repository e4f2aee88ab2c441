import { DiagnosticError, type Location } from '../support/diagnostic.ts';
import { type ProgramOptions, type ProgramResult, runProgram } from '../support/program.ts';

/** Runs the real `helm`. `at` is what needs it, for when it is not installed. */
export async function runHelm(
  args: readonly string[],
  options: ProgramOptions,
  at: () => Location | undefined,
): Promise<ProgramResult> {
  const result = await runProgram('helm', args, options);
  if (result.outcome !== 'not found') return result;
  throw new DiagnosticError('helm-missing', 'this chart needs helm, which is not installed.', {
    at: at(),
    remedy: 'Install Helm 3 or 4, and put helm on PATH.',
  });
}

/** Text that changes with the installed helm. It is empty where there is none. */
export async function helmVersion(env: ProgramOptions['env']): Promise<string> {
  return (await runProgram('helm', ['version', '--short'], { env })).stdout.toString();
}

/** `--name=value`, or nothing for no value. In this form helm never takes a value for a flag. */
export function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [`--${name}=${value}`];
}
