import type { Start } from '../../commands/command.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { type Executors, defineExecutor } from './batch.ts';
import { refuseLostFlags } from './cluster-flags.ts';
import type { OptionsSchema } from './options.ts';

export function defineClusterExecutor<Options>(
  schema: OptionsSchema,
  start: Start<Options>,
): Executors {
  return defineExecutor<Options>(schema, (batch) => {
    refuseLostFlags(batch);
    return start({ ...batch, signal: abortedWhenNxEnds() });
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
