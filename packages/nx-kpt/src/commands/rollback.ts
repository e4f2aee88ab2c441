import { type StoredRevision, readRevision } from '../deploy/history/rollback.ts';
import { shortId } from '../deploy/inventory/inventory.ts';
import type { DeployUnit } from '../deploy/unit.ts';
import { DiagnosticError, attemptAsync } from '../support/diagnostic.ts';
import { Applier } from './applier.ts';
import type { ApplyFlags } from './apply.ts';
import type { Command, Request } from './command.ts';
import { reportOutcome } from './report.ts';
import { Session } from './session.ts';

export type RollbackFlags = Omit<ApplyFlags, 'refuseOlder' | 'rollbackOnFailure'> & {
  readonly to?: string;
};

/** A rollback is an apply whose desired state is a stored revision. */
export async function rollback(request: Request<RollbackFlags>): Promise<Command<RollbackFlags>> {
  const { settings, secrets } = request.workspace;
  const session = new Session('rollback', request);
  const revisions = new Map<DeployUnit, StoredRevision>();
  const failures = new Map<DeployUnit, DiagnosticError>();
  await Promise.all(
    (await session.ownUnits()).map(async (unit) => {
      const read = await attemptAsync(() =>
        readRevision(unit, session.taskOf(unit.name).options.to),
      );
      if (read instanceof DiagnosticError) failures.set(unit, read);
      else revisions.set(unit, read);
    }),
  );
  const resources = new Map([...revisions].map(([unit, revision]) => [unit, revision.resources]));
  secrets.addObjects([...resources.values()].flat().map(({ object }) => object));

  const applier = await Applier.start([...revisions.keys()], new Map(), {
    others: session.others.declaring(resources),
    desiredOf(unit) {
      const { number, commit, ...revision } = revisions.get(unit) as StoredRevision;
      return session.units.desiredOf(unit, {
        ...revision,
        origin: { source: 'revision', commit, revision: number },
      });
    },
    optionsOf(unit) {
      const flags = session.taskOf(unit.name).options;
      return {
        ...flags,
        ...session.changeOptionsOf(unit, flags),
        refuseOlder: false,
        history: settings.history,
      };
    },
  });
  return {
    waitsFor: ({ project }) => applier.order.predecessorsOf(project.name),
    async run(task) {
      const unit = await session.open(task);
      const revision = revisions.get(unit);
      if (!revision) throw failures.get(unit) as Error;
      const { number, commit, outcome } = revision;
      task.announce(
        `Rolling back to revision ${number}${commit ? `, of commit ${shortId(commit)}` : ''}.`,
      );
      if (outcome !== 'deployed')
        task.announce(`warning: revision ${number} did not succeed. --to chooses another.`);
      reportOutcome(task, await applier.apply(unit));
    },
  };
}
