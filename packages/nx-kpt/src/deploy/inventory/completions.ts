import type { InventoryCache } from './cache.ts';
import type { Inventory } from './inventory.ts';

/**
 * The digest with which each of some Jobs or hooks last completed. Where `own` has none, another
 * inventory's counts, so that moving a Job to another package does not run it again.
 */
export function recordedCompletions(
  known: InventoryCache,
  keys: readonly string[],
  own?: Inventory,
): Map<string, string> {
  return new Map(
    keys.flatMap((key) => {
      const digest = [own, ...known.listing(key)]
        .map((it) => it?.completions?.get(key))
        .find(Boolean);
      return digest ? [[key, digest] as const] : [];
    }),
  );
}
