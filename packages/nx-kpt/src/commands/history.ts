import { RevisionStore } from '../deploy/history/store.ts';
import { shortId } from '../deploy/inventory/inventory.ts';
import { formatTable } from '../support/table.ts';
import type { ClusterOptions, Command, Job, Request } from './command.ts';
import { Session } from './session.ts';

const HEADINGS = ['REVISION', 'TIME', 'COMMIT', 'OUTCOME', 'DESCRIPTION'];

export async function startHistory<J extends Job<ClusterOptions>>(
  request: Request<ClusterOptions, J>,
): Promise<Command<J>> {
  const session = await Session.start('history', request);
  return {
    async run(job) {
      const target = await session.open(job);
      const revisions = await new RevisionStore(target.cluster, target.inventory()).list();
      const rows = revisions.map(({ number, time, commit, outcome, description }) => [
        String(number),
        time,
        commit ? shortId(commit) : '-',
        outcome,
        description,
      ]);
      const lines = rows.length > 0 ? formatTable([HEADINGS, ...rows]) : ['No revisions.'];
      for (const line of lines) job.announce(line);
    },
  };
}
