import { setTimeout } from 'node:timers/promises';

/** Repeats `action`, ever more slowly, until it gives something or the time is up. */
export async function poll<T>(
  { timeout, signal }: { readonly timeout: number; readonly signal?: AbortSignal },
  action: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const deadline = Date.now() + timeout * 1000;
  for (let pause = 50; ; pause = Math.min(pause * 1.5, 2000)) {
    signal?.throwIfAborted();
    const result = await action();
    if (result !== undefined || Date.now() >= deadline) return result;
    await setTimeout(Math.min(pause, deadline - Date.now()));
  }
}
