import type { KubeObject } from '../../kubernetes/object.ts';
import { formatOutput } from '../../package/output.ts';
import { groupBy, remember } from '../../support/collections.ts';
import { DiagnosticError, attemptAsync } from '../../support/diagnostic.ts';
import type { ApplyOptions, Reporting } from '../model/options.ts';
import { type DeployUnit, type Desired, lastSeenInventory } from '../unit.ts';
import { type RevisionOutcome, labelOf, revisionsIn } from './revision.ts';
import { RevisionStore, listRevisionSecrets } from './store.ts';

/** Records one apply or rollback of a package as one revision, however often it is planned. */
export class RevisionRecorder {
  readonly #unit: DeployUnit;
  readonly #desired: Desired;
  readonly #options: Reporting<ApplyOptions>;
  readonly #store: RevisionStore;
  #number: number | undefined;

  constructor(unit: DeployUnit, desired: Desired, options: Reporting<ApplyOptions>) {
    this.#desired = desired;
    this.#unit = unit;
    this.#options = options;
    this.#store = new RevisionStore(unit.cluster.with({ signal: options.signal }), unit.inventory);
  }

  /**
   * Whether even a run that changes nothing has something to record: the first since history was
   * turned on, or one after a failure. All the packages of a run share one list call for this.
   */
  async isBehind(): Promise<boolean> {
    const {
      cluster,
      inventories,
      inventory: { namespace },
    } = this.#unit;
    const secrets = await remember(inventories.shared(createCache), namespace, async () =>
      groupBy(await listRevisionSecrets(cluster, namespace), (it) => labelOf(it, 'inventory')),
    );
    return revisionsIn(secrets.get(this.#store.key) ?? []).at(-1)?.outcome !== 'deployed';
  }

  /** Stores the revision as pending. Call it under the lock, before any object is written. */
  async begin(isChange: boolean): Promise<void> {
    this.#number ??= await this.#write(isChange);
  }

  /** What became of the objects matters more than its record, so a failure here only warns. */
  async finish(outcome: RevisionOutcome): Promise<void> {
    const number = this.#number;
    if (number === undefined) return;
    const result = await attemptAsync(async () => {
      await this.#store.setOutcome(number, outcome);
      await this.#store.trim(this.#options.history ?? 1);
    });
    if (result instanceof DiagnosticError) this.#options.report.warn(result.message);
  }

  async #write(isChange: boolean): Promise<number> {
    const { resources, origin } = this.#desired;
    const text = formatOutput(resources);
    const latest = (await this.#store.list()).at(-1);
    // A second try that only waits again settles the outcome of the first.
    if (latest && !isChange && (await attemptAsync(() => this.#store.read(latest.number))) === text)
      return latest.number;

    const revision = {
      number: (latest?.number ?? 0) + 1,
      time: new Date(this.#unit.cluster.now()).toISOString().replace(/\.\d+/, ''),
      commit: origin.commit,
      outcome: 'pending',
      description: origin.revision ? `rollback to ${origin.revision}` : 'apply',
    } as const;
    await this.#store.write(revision, text, await lastSeenInventory(this.#unit));
    return revision.number;
  }
}

function createCache(): Map<string, Promise<Map<string, KubeObject[]>>> {
  return new Map();
}
