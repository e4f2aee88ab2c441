import { DestroyRun } from '../deploy/run/destroy-run.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import type { ChangeFlags, Command, Job, Request } from './command.ts';
import { Session, reportOutcome } from './session.ts';

export interface DestroyFlags extends ChangeFlags {
  readonly confirm: boolean;
}

export async function startDestroy<J extends Job<DestroyFlags>>(
  request: Request<DestroyFlags, J>,
): Promise<Command<J>> {
  const session = await Session.start('destroy', request);
  const run = new DestroyRun(session, (target) => {
    const flags = session.optionsOf(target.name);
    if (flags.confirm || flags.dryRun) return session.changeOptionsOf(target, flags);
    throw new DiagnosticError(
      'destroy-unconfirmed',
      `this would delete all that ${target.name} has applied, volumes and Namespaces too.`,
      { remedy: 'See what that is with --dry-run. To delete it, run this again with --confirm.' },
    );
  });
  return { run: async (job) => reportOutcome(job, await run.destroy(await session.open(job))) };
}
