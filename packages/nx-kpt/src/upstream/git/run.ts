import { withoutUrlCredentials } from '../../secrets/definition.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import {
  type ProgramOptions,
  type ProgramResult,
  type Variables,
  outputOfProgram,
  runProgram,
} from '../../support/program.ts';

const TIMEOUT_SECONDS = 1800;

/** Unsets the variables that, inside a git hook, point git at the hook's repository. */
const WITHOUT_HOOK_VARIABLES = {
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
};

/** Runs the user's git in one folder, with their credential helpers and SSH keys but no prompts. */
export class Git {
  readonly folder: string;
  readonly variables: Variables;

  constructor(folder: string, variables: Variables = {}) {
    this.folder = folder;
    this.variables = variables;
  }

  /** Runs git, and returns the result even if git fails. */
  async run(args: readonly string[], { input, env }: ProgramOptions = {}): Promise<ProgramResult> {
    const result = await runProgram('git', ['-C', this.folder, ...args], {
      input,
      timeoutSeconds: TIMEOUT_SECONDS,
      env: {
        SSH_ASKPASS: 'false',
        ...this.variables,
        ...WITHOUT_HOOK_VARIABLES,
        SSH_ASKPASS_REQUIRE: 'force',
        GIT_TERMINAL_PROMPT: '0',
        GCM_INTERACTIVE: 'never',
        GIT_OPTIONAL_LOCKS: '0',
        ...env,
      },
    });
    if (result.outcome !== 'not found') return result;
    throw new DiagnosticError('git-not-found', 'git was not found.', {
      remedy: 'Install git, and put it on the PATH.',
    });
  }

  /** The id of HEAD and its time in seconds. It loads no execa, since every apply calls it. */
  head(): { id: string; seconds: number } | undefined {
    const args = ['-C', this.folder, 'log', '-1', '--no-show-signature', '--format=%H %ct'];
    const line = outputOfProgram('git', args, { ...this.variables, ...WITHOUT_HOOK_VARIABLES });
    const [id, seconds] = line?.split(' ') ?? [];
    return id ? { id, seconds: Number(seconds) } : undefined;
  }

  /** What git prints, or `undefined` when it fails: for questions whose answer may be no. */
  async ask(args: readonly string[]): Promise<string | undefined> {
    const { outcome, stdout } = await this.run(args);
    return outcome === 'succeeded' ? stdout.toString().replace(/\n$/, '') : undefined;
  }

  /** What git prints, for a command that must succeed. */
  async output(args: readonly string[], options?: ProgramOptions): Promise<Buffer> {
    const result = await this.run(args, options);
    if (result.outcome === 'succeeded') return result.stdout;
    throw this.errorOf(args, result);
  }

  errorOf([command = '']: readonly string[], { outcome, stderr }: ProgramResult): DiagnosticError {
    const reason = `git ${command} ${outcome} in ${this.folder}.\n${withoutUrlCredentials(stderr)}`;
    return new DiagnosticError('git-failed', reason);
  }
}
