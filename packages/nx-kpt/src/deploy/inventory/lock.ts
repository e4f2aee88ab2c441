import { randomUUID } from 'node:crypto';
import type { Cluster } from '../../cluster/cluster.ts';
import { DiagnosticError, attemptAsync } from '../../support/diagnostic.ts';
import { poll } from '../../support/poll.ts';
import type { ChangeOptions } from '../model/options.ts';
import { PlanOutdated } from '../model/outdated.ts';
import type { InventoryChoice } from './choice.ts';
import { type Inventory, type InventoryName, type Lock, pathOf } from './inventory.ts';
import { type ClusterClient, type Edit, isSameInventory } from './store.ts';

// The lock is a few annotations on the inventory, so it needs no rights beyond those of applying.

const RENEW_MILLISECONDS = 4000;
/** A holder that has not renewed for this long stops writing, */
const STOP_MILLISECONDS = 15_000;
/** and after this long another run may take the lock. */
const LAPSE_MILLISECONDS = 20_000;

export interface LockRequest {
  readonly inventory: InventoryChoice | Inventory;
  /** The inventory as the plan saw it. If it has changed since, the plan is outdated. */
  readonly planned: Inventory | undefined;
  /** Written together with the lock. */
  readonly onAcquire?: Edit;
  /** Written together with the unlock, also after a failure. */
  readonly onUnlock?: () => Edit;
  /** The work may delete the Namespace that the inventory is in. */
  readonly mayVanish?: boolean;
}

/** An inventory's lock, unless it has lapsed. */
export function heldLockOf(inventory: Inventory | undefined, cluster: Cluster): Lock | undefined {
  const lock = inventory?.lock;
  return lock && cluster.now() - lock.renewed < LAPSE_MILLISECONDS ? lock : undefined;
}

/** Waits until no other run holds an inventory's lock, and says whether it had to. */
export async function waitForLock(
  { cluster, inventories }: ClusterClient,
  name: InventoryName,
  options: ChangeOptions,
): Promise<boolean> {
  const first = heldLockOf((await inventories.load(name.namespace)).at(pathOf(name)), cluster);
  if (!first) return false;
  let { holder } = first;
  options.progress(`waiting for the lock, which ${holder} holds`);
  const isFree = await poll(options, async () => {
    const lock = heldLockOf(await inventories.reload(name), cluster);
    holder = lock?.holder ?? holder;
    return lock ? undefined : true;
  });
  if (isFree) return true;
  throw new DiagnosticError(
    'package-locked',
    `timed out after ${options.timeout}s waiting for the lock on the inventory ${pathOf(name)}, which ${holder} holds.`,
    {
      remedy: `Run this again when that run has ended. If it has died, its lock lapses within ${LAPSE_MILLISECONDS / 1000} seconds.`,
    },
  );
}

/** Does `work` as an inventory's only writer. Its signal is aborted once that is in doubt. */
export async function withLock(
  client: ClusterClient,
  request: LockRequest,
  options: ChangeOptions,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const lock = new HeldLock(client, request, options);
  const { limitLocking } = client.inventories;
  const unlock = (): Promise<void> => limitLocking(() => lock.unlock());
  await limitLocking(() => lock.acquire());
  try {
    await work(lock.signal);
  } catch (error) {
    // If the lock cannot be released it lapses, and the first failure says more than the second.
    const unlocked = await attemptAsync(unlock);
    throw error instanceof PlanOutdated && unlocked instanceof DiagnosticError ? unlocked : error;
  }
  await unlock();
}

class HeldLock {
  readonly signal: AbortSignal;
  readonly #id = randomUUID();
  readonly #controller = new AbortController();
  readonly #client: ClusterClient;
  readonly #request: LockRequest;
  readonly #options: ChangeOptions;
  #timers: NodeJS.Timeout[] = [];
  #isUnlocked = false;

  constructor(client: ClusterClient, request: LockRequest, options: ChangeOptions) {
    this.#client = client;
    this.#request = request;
    this.#options = options;
    this.signal = AbortSignal.any([this.#controller.signal, options.signal ?? []].flat());
  }

  async acquire(): Promise<void> {
    const { inventory, planned, onAcquire } = this.#request;
    const { cluster } = this.#client;
    let lock = this.#fresh();
    const written = await this.#client.inventories.edit(
      inventory,
      (current) =>
        isSameInventory(current?.object, planned?.object) && !heldLockOf(current, cluster)
          ? { ...onAcquire, lock: (lock = this.#fresh()) }
          : undefined,
      { signal: this.#options.signal, urgent: true },
    );
    if (written?.lock?.id !== this.#id)
      throw new PlanOutdated(`another run changed the inventory ${pathOf(inventory)}.`);
    this.#schedule(lock);
  }

  async unlock(): Promise<void> {
    this.#isUnlocked = true;
    this.#timers.forEach(clearTimeout);
    const edit = { ...this.#request.onUnlock?.(), lock: undefined };
    const { inventory, wasHeld } = await this.#editIfHeld(edit);
    if (!wasHeld && (inventory || !this.#request.mayVanish)) throw this.#lost(inventory);
  }

  async #renew(): Promise<void> {
    const lock = this.#fresh();
    const { inventory, wasHeld } = await this.#editIfHeld({ lock });
    if (this.#isUnlocked) return;
    if (wasHeld) this.#schedule(lock);
    else if (!inventory && this.#request.mayVanish) this.#timers.forEach(clearTimeout);
    else this.#controller.abort(this.#lost(inventory));
  }

  #schedule({ renewed }: Lock): void {
    const age = this.#client.cluster.now() - renewed;
    const renew = (): void => {
      this.#renew().catch((error: unknown) => this.#controller.abort(error));
    };
    // After a pause or an outage the lock may still be ours. Releasing it tells, and if it was,
    // the run plans again.
    const stop = (): void =>
      this.#controller.abort(new PlanOutdated('the lock could not be renewed in time.'));
    this.#timers.forEach(clearTimeout);
    this.#timers = [
      setTimeout(renew, Math.max(RENEW_MILLISECONDS - age, 0)),
      setTimeout(stop, Math.max(STOP_MILLISECONDS - age, 0)),
    ];
  }

  async #editIfHeld(edit: Edit): Promise<{ inventory: Inventory | undefined; wasHeld: boolean }> {
    let wasHeld = false;
    const inventory = await this.#client.inventories.edit(
      this.#request.inventory,
      (current) => {
        wasHeld = current?.lock?.id === this.#id;
        return wasHeld ? edit : undefined;
      },
      { signal: this.#options.signal, urgent: true },
    );
    return { inventory, wasHeld };
  }

  #fresh(): Lock {
    return { id: this.#id, holder: this.#options.lockHolder, renewed: this.#client.cluster.now() };
  }

  #lost(current: Inventory | undefined): DiagnosticError {
    const taker = current?.lock ? ` to ${current.lock.holder}` : '';
    return new DiagnosticError(
      'lock-lost',
      `this run lost the lock on the inventory ${pathOf(this.#request.inventory)}${taker}, and stopped.`,
      { remedy: 'See with the diff target what is left to do.' },
    );
  }
}
