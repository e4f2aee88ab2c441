import type { Project } from '../workspace/project.ts';
import type { Scope } from '../workspace/scope.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface ClusterOptions {
  readonly context?: string;
  readonly inventoryNamespace?: string;
}

/** For the commands that change a cluster. */
export interface ChangeFlags extends ClusterOptions {
  readonly dryRun: boolean;
  readonly wait: boolean;
  /** In seconds. */
  readonly timeout: number;
}

/** One package's part in a command. Reading its options may throw. */
export interface PlannedJob<Options> {
  readonly project: Project;
  readonly scope: Scope;
  readonly options: Options;
}

export interface Job<Options> extends PlannedJob<Options> {
  /** Adds to the job's output, which is shown when it ends. */
  readonly log: (text: string) => void;
  /** Adds to the lines that are shown in place of that output, where it is hidden. */
  readonly addToSummary: (text: string) => void;
  /** Does both, for what must be seen. */
  readonly announce: (text: string) => void;
  /** Shows a line at once. */
  readonly progress: (text: string) => void;
}

export interface Request<Options, J extends Job<Options>> {
  readonly workspace: Workspace;
  /** The jobs that this process runs. */
  readonly jobs: readonly J[];
  /** All the jobs of the command, those included. Other processes may run the rest. */
  readonly planned: readonly PlannedJob<Options>[];
  /** Once it is aborted, nothing more is written. */
  readonly signal?: AbortSignal;
}

/** A cluster command that is ready to run its jobs. */
export interface Command<J> {
  /** Fails by throwing. */
  run(job: J): Promise<void>;
  /** Whether it also runs for a package that is not in the environment. */
  readonly runsExcluded?: boolean;
  /** Jobs to wait for, besides those that the project graph names. */
  waitsFor?(job: J): readonly J[];
}
