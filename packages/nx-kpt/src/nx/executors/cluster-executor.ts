import type { Command, Request } from '../../commands/command.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { type Executors, type Task, defineExecutor } from './batch.ts';
import { refuseLostFlags } from './cluster-flags.ts';
import type { OptionsSchema } from './options.ts';

type Start<Options> = (
  request: Request<Options, Task<Options>>,
) => Promise<Command<Task<Options>>> | Command<Task<Options>>;

/** A task mostly waits for the cluster, and the connection has its own limit. */
const CONCURRENCY = 64;

export function defineClusterExecutor<Options extends object>(
  schema: OptionsSchema,
  start: Start<Options>,
): Executors {
  return defineExecutor<Options>(schema, async (batch) => {
    refuseLostFlags(batch);
    const { workspace, tasks: jobs, planned } = batch;
    const command = await start({ workspace, jobs, planned, signal: abortedWhenNxEnds() });
    return { ...command, concurrency: CONCURRENCY };
  });
}

/** Nx runs tasks in child processes, which outlive it when it is killed. Their channel then closes. */
function abortedWhenNxEnds(): AbortSignal {
  const controller = new AbortController();
  const abort = (): void =>
    controller.abort(
      new DiagnosticError('parent-gone', 'the nx command has ended, so this task stopped.'),
    );
  // It is undefined where Nx runs the task in its own process.
  const isConnected = process.connected as boolean | undefined;
  if (isConnected) process.once('disconnect', abort);
  if (isConnected === false) abort();
  return controller.signal;
}
