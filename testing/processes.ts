import { setTimeout } from 'node:timers/promises';
import { execaSync } from 'execa';

/** A process that has ended counts as gone, even if nobody has collected it yet. */
export function isRunning(pid) {
  const { stdout } = execaSync('ps', ['-o', 'stat=', '-p', String(pid)], { reject: false });
  return /^\s*[^Z\s]/.test(stdout);
}

/** Waits for a condition, and fails if it has not come true within a minute. */
export async function until(condition) {
  const deadline = Date.now() + 60_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`This never came true: ${condition}`);
    await setTimeout(100);
  }
}
