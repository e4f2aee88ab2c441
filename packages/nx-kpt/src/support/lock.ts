import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const HEARTBEAT_MS = 5_000;
const ABANDONED_AFTER_MS = 60_000;

/**
 * Runs `action` while no other process or task holds the lock at `folder`. Each contender leaves a
 * ticket file there and goes ahead only if it is alone, so two can never both take over from a
 * process that was killed. The ticket of a process that has ended is ignored at once.
 */
export async function withLock<T>(folder: string, action: () => Promise<T> | T): Promise<T> {
  const name = `${process.pid}@${hostname()}@${randomUUID()}`;
  const ticket = join(folder, name);
  mkdirSync(folder, { recursive: true });
  for (;;) {
    writeFileSync(ticket, '');
    if (!readdirSync(folder).some((other) => other !== name && isLive(folder, other))) break;
    rmSync(ticket);
    await sleep(10 + Math.random() * 50);
  }

  const heartbeat = setInterval(() => utimesSync(ticket, new Date(), new Date()), HEARTBEAT_MS);
  try {
    return await action();
  } finally {
    clearInterval(heartbeat);
    rmSync(ticket, { force: true });
  }
}

function isLive(folder: string, ticket: string): boolean {
  const [pid, host] = ticket.split('@');
  const touched = statSync(join(folder, ticket), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isFresh = Date.now() - touched < ABANDONED_AFTER_MS;
  return isFresh && (host !== hostname() || isRunning(Number(pid)));
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
