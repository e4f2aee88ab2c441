import pLimit from 'p-limit';
import { remember } from '../support/collections.ts';

export type JobStatus = 'success' | 'failure' | 'skipped';

export interface Schedule<Job> {
  readonly jobs: readonly Job[];
  /** The jobs that must succeed first. They must form no cycle. */
  readonly dependenciesOf: (job: Job) => readonly Job[];
  /** Tells whether the job succeeded. */
  readonly run: (job: Job) => Promise<boolean>;
  readonly concurrency: number;
}

/** Runs each job after its dependencies, or skips it if one fails. Yields jobs as they end. */
export function runJobs<Job>({
  jobs,
  dependenciesOf,
  run,
  concurrency,
}: Schedule<Job>): AsyncGenerator<readonly [Job, JobStatus]> {
  const limit = pLimit(concurrency);
  const statuses = new Map<Job, Promise<JobStatus>>();
  const statusOf = (job: Job): Promise<JobStatus> =>
    remember(statuses, job, async () => {
      // Going on in a later turn keeps a long chain of dependencies off the stack.
      await Promise.resolve();
      const before = await Promise.all(dependenciesOf(job).map(statusOf));
      if (before.some((status) => status !== 'success')) return 'skipped';
      return (await limit(run, job)) ? 'success' : 'failure';
    });
  return asTheyFinish(jobs.map(async (job) => [job, await statusOf(job)] as const));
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
