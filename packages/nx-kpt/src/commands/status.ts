import { formatStatus, summariseStatus } from '../deploy/report/status.ts';
import { statusOf } from '../deploy/status.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import type { ClusterOptions, Command, Job, Request } from './command.ts';
import { Session } from './session.ts';

export interface StatusFlags extends ClusterOptions {
  readonly exitCode: boolean;
}

export async function startStatus<J extends Job<StatusFlags>>(
  request: Request<StatusFlags, J>,
): Promise<Command<J>> {
  const session = await Session.start('status', request);
  const since = performance.now();
  return {
    async run(job) {
      const status = await statusOf(await session.open(job), since);
      for (const line of formatStatus(status)) job.log(line);
      job.announce(summariseStatus(status));
      if (job.options.exitCode && status.objects.some(({ state }) => state !== 'ready'))
        throw new DiagnosticError('object-not-ready', 'not every object is ready.');
    },
  };
}
