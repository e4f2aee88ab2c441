import type { Report } from './changes.ts';

export interface WaitOptions {
  /** Seconds that one wait may take. */
  readonly timeout: number;
  /** Shows a line at once, for what takes long. */
  readonly progress: (text: string) => void;
  /** Once it is aborted, waits end and nothing more is written. */
  readonly signal?: AbortSignal;
}

/** For every command that changes a cluster. */
export interface ChangeOptions extends WaitOptions {
  readonly wait: boolean;
  readonly dryRun: boolean;
  /** Describes this run to another one that finds a package locked. */
  readonly lockHolder: string;
}

export interface ApplyOptions extends ChangeOptions {
  readonly prune: boolean;
  readonly adopt: boolean;
  readonly forceConflicts: boolean;
  readonly allowEmpty: boolean;
  readonly pruneProtected: boolean;
  readonly refuseOlder: boolean;
  /** How many revisions to keep. */
  readonly history?: number;
  readonly rollbackOnFailure?: boolean;
}

/** Options, with the report that collects what is done. */
export type Reporting<Options> = Options & { readonly report: Report };
