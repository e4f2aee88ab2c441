import { appendFileSync, existsSync, mkdirSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { isRunning } from '../../support/lock.ts';
import { dataPath } from '../data-folder.ts';

/** One command, whose tasks run in several processes. */
export interface RunIdentity {
  readonly id: string;
  readonly pid: number;
  /** The commands that started it. They wait for it, so it cannot wait for them. */
  readonly ancestors: readonly number[];
}

/** What a run has recorded about an output folder. The last record counts. */
type LockRecord = readonly [folder: string, fingerprint: string, state: 'held' | 'unlocked'];

interface OtherRun {
  readonly pid: number;
  readonly file: string;
  readonly records: ReadonlyMap<string, LockRecord>;
}

const FOLDER = 'runs';
const OVERWRITTEN = '.overwritten';
const MAX_WAIT_SECONDS = 120;

/**
 * Keeps two runs in one checkout from mixing their outputs. Nx copies an output folder to its cache
 * some time after the render, and would store whatever another run had put there by then. So a run
 * holds a folder from `set` until a later target starts or the run ends, and one that would write
 * other content waits. A run whose folder was overwritten after that renders it again in memory.
 */
export class OutputLocks {
  readonly #folder: string;
  readonly #run: RunIdentity;
  readonly #file: string;

  constructor(root: string, run: RunIdentity) {
    this.#folder = dataPath(root, FOLDER);
    this.#run = run;
    this.#file = join(this.#folder, `${run.id}.${run.pid}`);
  }

  /** Takes all the folders or none, so that two runs never wait for each other. */
  async acquire(
    fingerprints: ReadonlyMap<string, string>,
    onWait: (reason: string) => void,
  ): Promise<void> {
    const deadline = Date.now() + MAX_WAIT_SECONDS * 1000;
    for (let attempt = 0; ; attempt++) {
      // Recording before looking lets at least one of two runs that start together see the other.
      this.#record(fingerprints, 'held');
      const blocker = this.#takeFromOthers(fingerprints);
      if (blocker === undefined) return;
      this.#record(fingerprints, 'unlocked');
      if (Date.now() > deadline) {
        throw new DiagnosticError('output-in-use', `${blocker}.`, {
          remedy: 'Run this again when that command has ended, or give each a checkout of its own.',
        });
      }
      if (attempt === 0) onWait(`waiting, because ${blocker}`);
      await sleep(200 + Math.random() * 300);
    }
  }

  /** Whether no other run needs what lies in the folder. */
  mayRemove(folder: string): boolean {
    return this.#takeFromOthers(new Map([[folder, '']])) === undefined;
  }

  /** Lets other runs write these folders, as Nx has cached them. */
  unlock(folders: Iterable<string>): void {
    if (!existsSync(this.#file)) return;
    const records = readRecords(this.#file);
    const held = [...folders].map((folder) => [folder, records.get(folder)?.[1] ?? ''] as const);
    this.#record(new Map(held), 'unlocked');
  }

  /** Ask after reading an output, since a run leaves its mark before it writes. */
  wasOverwritten(): boolean {
    return existsSync(this.#file + OVERWRITTEN);
  }

  /** Marks the runs that have unlocked other content, or else names one that still holds some. */
  #takeFromOthers(fingerprints: ReadonlyMap<string, string>): string | undefined {
    for (const { pid, file, records } of this.#otherRuns()) {
      const differing = [...records.values()].filter(
        ([folder, theirs]) => fingerprints.has(folder) && fingerprints.get(folder) !== theirs,
      );
      const held = differing.find(([, , state]) => state === 'held');
      if (held && !this.#run.ancestors.includes(pid))
        return `another command (process ${pid}) is rendering ${held[0]} from other sources or values`;
      if (differing.length > 0) appendFileSync(file + OVERWRITTEN, '');
    }
    return undefined;
  }

  #otherRuns(): OtherRun[] {
    return runFilesIn(this.#folder).flatMap((name) => {
      const [id, pid, suffix] = name.split('.');
      const file = join(this.#folder, name);
      if (id === this.#run.id) return [];
      // A run that was killed left its files, and this run may since have been given its number.
      const isAlive = Number(pid) !== this.#run.pid && isRunning(Number(pid));
      if (!isAlive) rmSync(file, { force: true });
      return isAlive && !suffix ? { pid: Number(pid), file, records: readRecords(file) } : [];
    });
  }

  #record(fingerprints: ReadonlyMap<string, string>, state: LockRecord[2]): void {
    const records = [...fingerprints].map((entry): LockRecord => [...entry, state]);
    mkdirSync(this.#folder, { recursive: true });
    appendFileSync(this.#file, `${JSON.stringify(records)}\n`);
  }
}

/** Gives up all that a run has locked. */
export function forgetRun(root: string, id: string): void {
  const folder = dataPath(root, FOLDER);
  for (const name of runFilesIn(folder).filter((each) => each.startsWith(`${id}.`)))
    rmSync(join(folder, name), { force: true });
}

function runFilesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

function readRecords(file: string): Map<string, LockRecord> {
  // `a+` reads nothing where the run has just ended. What follows the last line is still being written.
  const lines = readFileSync(file, { encoding: 'utf8', flag: 'a+' }).split('\n').slice(0, -1);
  return new Map(
    lines.flatMap((line) => JSON.parse(line) as LockRecord[]).map((record) => [record[0], record]),
  );
}
