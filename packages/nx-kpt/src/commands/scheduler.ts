import pLimit from 'p-limit';
import { remember } from '../support/collections.ts';

export type TaskStatus = 'success' | 'failure' | 'skipped';

export interface Schedule<T> {
  readonly tasks: readonly T[];
  /** The tasks that must succeed first. They must form no cycle. */
  readonly dependenciesOf: (task: T) => readonly T[];
  /** Tells whether the task succeeded. */
  readonly run: (task: T) => Promise<boolean>;
  readonly concurrency: number;
}

/** Runs each task after its dependencies, or skips it if one fails. Yields tasks as they end. */
export function schedule<T>({
  tasks,
  dependenciesOf,
  run,
  concurrency,
}: Schedule<T>): AsyncGenerator<readonly [T, TaskStatus]> {
  const limit = pLimit(concurrency);
  const statuses = new Map<T, Promise<TaskStatus>>();
  const statusOf = (task: T): Promise<TaskStatus> =>
    remember(statuses, task, async () => {
      // Going on in a later turn keeps a long chain of dependencies off the stack.
      await Promise.resolve();
      const before = await Promise.all(dependenciesOf(task).map(statusOf));
      if (before.some((status) => status !== 'success')) return 'skipped';
      return (await limit(run, task)) ? 'success' : 'failure';
    });
  return asTheyFinish(tasks.map(async (task) => [task, await statusOf(task)] as const));
}

async function* asTheyFinish<T>(promises: readonly Promise<T>[]): AsyncGenerator<T> {
  const resolvers: ((value: Promise<T>) => void)[] = [];
  const inOrder = promises.map(() => new Promise<T>((resolve) => resolvers.push(resolve)));
  let finished = 0;
  for (const promise of promises) {
    const settle = (): void => resolvers[finished++]?.(promise);
    promise.then(settle, settle);
  }
  for (const promise of inOrder) yield await promise;
}
