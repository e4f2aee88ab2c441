import type { FunctionContext } from '../../../functions/function.ts';
import { type Variables, runProgram } from '../../../support/program.ts';

export interface Kustomize {
  readonly program: string;
  readonly buildCommand: string;
  readonly version: string;
}

const CANDIDATES = [
  { program: 'kustomize', buildCommand: 'build', versionArguments: ['version'] },
  { program: 'kubectl', buildCommand: 'kustomize', versionArguments: ['version', '--client'] },
];

const knownProgram = (): { found?: Promise<Kustomize | undefined> } => ({});

/** `kustomize` itself, else the one inside `kubectl`. */
export function findKustomize(context: FunctionContext): Promise<Kustomize | undefined> {
  return (context.shared(knownProgram).found ??= search(context.variables));
}

async function search(env: Variables | undefined): Promise<Kustomize | undefined> {
  for (const { program, buildCommand, versionArguments } of CANDIDATES) {
    const { outcome, stdout } = await runProgram(program, versionArguments, { env });
    if (outcome === 'succeeded')
      return { program, buildCommand, version: stdout.toString().trim() };
  }
  return undefined;
}
