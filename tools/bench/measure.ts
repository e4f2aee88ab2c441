import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';

export interface Trial {
  /** Not timed. */
  readonly prepare?: (round: number) => unknown;
  readonly work: () => PromiseLike<unknown>;
  /** Throws if the work's result is wrong. Not timed. */
  readonly check?: () => unknown;
}

export interface Measurement {
  readonly seconds: number;
  readonly megabytes: number;
}

/**
 * The median time and the peak memory of each trial. The trials take turns, so that a slow spell
 * of the machine falls on all of them. Memory has a round of its own, which also warms the disk
 * cache, because watching it takes time.
 */
export async function measure<Name extends string>(
  rounds: number,
  trials: Record<Name, Trial>,
): Promise<Record<Name, Measurement>> {
  const entries = Object.entries<Trial>(trials).map(([name, trial]) => ({
    name,
    trial,
    times: [] as number[],
    megabytes: 0,
  }));
  for (let round = 0; round <= rounds; round++) {
    for (const entry of entries) {
      const { prepare, work, check } = entry.trial;
      await prepare?.(round);
      const start = performance.now();
      if (round === 0) entry.megabytes = await peakMemoryOf(work);
      else await work().then(() => entry.times.push((performance.now() - start) / 1000));
      await check?.();
    }
  }
  const medians = entries.map(({ name, times, megabytes }) => [
    name,
    { seconds: times.sort((a, b) => a - b)[Math.floor(times.length / 2)], megabytes },
  ]);
  return Object.fromEntries(medians) as Record<Name, Measurement>;
}

/** The most that the processes which `work` starts hold in memory together. */
async function peakMemoryOf(work: Trial['work']): Promise<number> {
  const before = await descendants();
  const finished = Promise.resolve(work()).then(() => true);
  let peak = 0;
  while (!(await Promise.race([finished, setTimeout(50, false)]))) {
    const started = [...(await descendants())].filter(([pid]) => !before.has(pid));
    peak = Math.max(
      peak,
      started.reduce((sum, [, kilobytes]) => sum + kilobytes, 0),
    );
  }
  return peak / 1024;
}

/** The resident size of each process below this one. */
async function descendants(): Promise<Map<number, number>> {
  const { stdout } = await execa('ps', ['-A', '-o', 'pid=,ppid=,rss='], { lines: true });
  const rows = stdout.map((line) => line.trim().split(/\s+/).map(Number));
  const sizes = new Map([[process.pid, 0]]);
  for (const parent of sizes.keys())
    for (const [pid = 0, ppid, size = 0] of rows) if (ppid === parent) sizes.set(pid, size);
  return sizes;
}
