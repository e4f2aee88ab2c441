import { Violation } from './violation.ts';

const versionOf = ({ metadata: { labels } }) => `${labels.object} ${labels.value}`;

const versionsIn = ({ objects }, folder) =>
  [...objects].flatMap(([name, it]) => (it.folder === folder ? `${name} ${it.value}` : []));

/** Judges what rollbacks go back to, and what the next apply may put back. */
export class RollbackOracle {
  /** The versions of objects that an apply has deployed, or may have until it was interrupted. */
  #worked = new Set();
  /** By scope and folder, the last run. */
  #last = new Map();

  /** `changed` has the objects that the run created or gave another version. */
  judge(run, changed) {
    const { type, scope, commit, folders, succeeded, killedAfter, lostAnswer } = run;
    const failed = changed.find((it) => !this.#worked.has(`${scope} ${versionOf(it)}`));
    if (type === 'rollback' && failed)
      throw new Violation(`rollback went back to what never worked: ${versionOf(failed)}`);

    for (const folder of folders) {
      const versions = versionsIn(commit, folder);
      const last = this.#last.get(`${scope} ${folder}`);
      if (
        type === 'apply' &&
        succeeded &&
        !run.reapply &&
        !run.hidden &&
        last?.takenAway === versions.join()
      )
        throw new Violation(`apply put back what a rollback took away: ${versions.join()}`);
      // A run of several packages fails if one does, which says nothing of the others.
      const mayHaveWorked =
        succeeded || folders.length > 1 || (killedAfter ?? lostAnswer) !== undefined;
      for (const it of type === 'apply' && mayHaveWorked ? versions : [])
        this.#worked.add(`${scope} ${it}`);
      this.#last.set(`${scope} ${folder}`, {
        applied: type === 'apply' && succeeded && !run.hidden && versions.join(),
        takenAway: type === 'rollback' && succeeded && changed.length > 0 && last?.applied,
      });
    }
  }
}
