import type { Manner } from '../cluster/manner.ts';
import { Problem } from '../support/problem.ts';
import { nearest } from '../support/words.ts';
import { type TaskOptions, progressOf } from './batch.ts';

/** Nx makes a number of `--context=123`, and would crash on it if the schema asked for a string. */
export type Text = string | number | boolean;

export interface ClusterOptions extends TaskOptions {
  readonly context?: Text;
  readonly inventoryNamespace?: Text;
}

/** For the targets that change a cluster. */
export interface ChangeOptions extends ClusterOptions {
  /** Text counts as true, for those who write kubectl's `--dry-run=server`. */
  readonly dryRun?: boolean | string;
  readonly wait?: boolean;
  readonly timeout?: Text;
}

const DEFAULT_TIMEOUT = '5m';
const SECONDS_IN = { '': 1, s: 1, m: 60, h: 3600 };
/** Ignoring a misspelling of one of these would change a cluster that was meant to be spared. */
const SAFEGUARDS = ['context', 'dry-run', 'dryRun', 'prune'];

/** The value of an option that takes text. An empty one is usually a shell variable left unset. */
export function textOf(flag: string, value: Text | undefined): string | undefined {
  if (value === undefined) return undefined;
  if (value !== '' && typeof value !== 'boolean') return String(value);
  throw new Problem(`--${flag} has no value.`, { remedy: `Write --${flag}=<value>.` });
}

export function isDryRun({ dryRun = false }: ChangeOptions): boolean {
  return dryRun !== false;
}

export function mannerOf(project: string, options: ChangeOptions): Omit<Manner, 'record'> {
  return {
    dryRun: isDryRun(options),
    wait: options.wait ?? true,
    timeout: secondsOf(options.timeout),
    progress: progressOf(project),
  };
}

function secondsOf(timeout: Text = DEFAULT_TIMEOUT): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)([smh]?)$/.exec(String(timeout)) ?? [];
  if (Number(amount) > 0) return Number(amount) * SECONDS_IN[unit as keyof typeof SECONDS_IN];
  throw new Problem(`--timeout=${String(timeout)} is not a length of time.`, {
    remedy: 'Write seconds, or a number with a unit: 90s, 10m, 1h.',
  });
}

/** Other unknown flags pass, because Nx hands every flag to each target of a run. */
export function refuseMisspellings(options: ClusterOptions): void {
  for (const flag of Object.keys(options).filter((key) => !SAFEGUARDS.includes(key))) {
    // Nx's generators take -d for --dry-run.
    const meant =
      flag === 'd' ? 'dry-run' : nearest(flag, SAFEGUARDS)?.replace('dryRun', 'dry-run');
    if (meant)
      throw new Problem(`there is no option "${flag}".`, { remedy: `Did you mean --${meant}?` });
  }
}
