import type { Step } from '../../package/kptfile.ts';
import { DiagnosticError, attempt, formatLocation } from '../../support/diagnostic.ts';
import { type ProgramResult, runProgram } from '../../support/program.ts';
import { count } from '../../support/words.ts';
import type { FunctionContext, FunctionInput, FunctionOutput } from '../function.ts';
import { containerOf } from './container.ts';
import { execOf } from './exec.ts';
import { moduleOf } from './modules/detect.ts';
import { ModuleRunner } from './modules/runner.ts';
import { ResourceList } from './resource-list.ts';

const createModuleRunner = (): ModuleRunner => new ModuleRunner();

/** Runs a step as a container, a program or a module, over the KRM function protocol. */
export async function runExternal(
  step: Step,
  input: FunctionInput,
  { sources, secrets, variables, allowExec, functionTimeout, shared }: FunctionContext,
): Promise<FunctionOutput> {
  const mask = (text: string): string => secrets.mask(text);
  const fail = (code: string, reason: string, remedy?: string): never => {
    const at = sources.kptfile(input.directory).locate(...step.path);
    throw new DiagnosticError(code, `the function "${step.exec ?? step.image ?? ''}" ${reason}`, {
      at,
      remedy,
    });
  };
  const explain = (error: unknown): never => {
    if (!(error instanceof DiagnosticError)) throw error;
    const reason = error.code === 'program-not-executable' ? 'is not executable.' : error.reason;
    return fail(error.code, mask(reason), error.remedy);
  };

  if (step.exec !== undefined && !allowExec) {
    fail(
      'exec-not-allowed',
      'runs a program on this machine, which is not allowed.',
      'If you trust every package in this workspace, set "allowExec": true in the options of nx-kpt in nx.json.',
    );
  }
  const list = new ResourceList(input, sources);
  const run = async (): Promise<ProgramResult> => {
    const command =
      step.exec === undefined
        ? await containerOf(step, variables)
        : execOf(step.exec, input.directory, sources);
    const options = { env: variables, timeoutSeconds: functionTimeout };
    const module = moduleOf(command, sources);
    if (module !== undefined)
      return shared(createModuleRunner).run({ module, input: list.write() }, options);

    const { program, args, cwd, onKill } = command;
    const result = await runProgram(program, args, {
      ...options,
      cwd,
      onKill,
      input: list.write(),
      ownProcessGroup: true,
    });
    if (result.outcome !== 'not found') return result;
    throw new DiagnosticError('program-missing', `could not start: ${program} was not found.`, {
      remedy: 'Install it, or correct its path. For a script, also check its #! line.',
    });
  };
  const { outcome, ending, stdout, stderr } = await run().catch(explain);

  if (outcome === 'timed out') {
    fail(
      'function-timed-out',
      `timed out after ${count(functionTimeout, 'second')}, and was stopped.`,
      'If it needs longer, raise "functionTimeout" in the options of nx-kpt in nx.json.',
    );
  }
  const output = list.read(stdout.toString());
  const results = output.results.map((item) => ({ ...item, message: mask(item.message) }));
  if (outcome === 'failed') {
    const lines = results.map(({ severity, message, at }) =>
      [at && formatLocation(at), severity, message].filter(Boolean).join(': '),
    );
    fail(
      'function-failed',
      [`failed with ${ending}.`, ...lines, mask(stderr)].join('\n').trimEnd(),
    );
  }
  // A validator's edits are discarded, so it need not print the resources back.
  if (step.path.includes('validators')) return { resources: input.resources, results };

  const resources = attempt(output.resources);
  return resources instanceof DiagnosticError ? explain(resources) : { resources, results };
}
