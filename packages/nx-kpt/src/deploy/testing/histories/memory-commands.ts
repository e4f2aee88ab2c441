import { applyUnit } from '../../apply.ts';
import { previousRevision } from '../../history/rollback.ts';
import { RevisionStore } from '../../history/store.ts';
import { readForRollback } from '../../history/taken-away.ts';
import { destroyInstance } from '../../instances.ts';
import { inventoriesOf, inventorySet } from '../../observe/inventories.ts';
import { deleteOrphans } from '../../orphans.ts';
import { destroyUnit } from '../../remove.ts';
import { PREVIEW } from './objects.ts';

/** The little that each command adds to `deploy`. Each gives the outcomes of its units. */
export const COMMANDS = {
  async apply({ others, units, resourcesOf, provenance }, options) {
    const apply = (unit, triedNeeds?) => {
      const resources = resourcesOf(unit);
      const desired = { resources, decrypted: resources, origin: { source: 'render', provenance } };
      return applyUnit(unit, desired, others, { ...options, triedNeeds });
    };
    const first = await Promise.all(units.map((it) => apply(it, new Set())));
    return Promise.all(first.map((it, index) => (it.needs ? apply(units[index]) : it)));
  },

  async rollback({ others, units: [unit] }, options) {
    const store = new RevisionStore(unit.cluster, unit.inventory);
    const revisions = await store.list();
    const revision = previousRevision(revisions);
    if (!revision) return [];
    const { resources, origin } = await readForRollback(store, revisions, revision);
    const desired = { resources, decrypted: resources, origin };
    return [
      await applyUnit(unit, desired, others.declaring(new Map([[unit, resources]])), options),
    ];
  },

  orphans: async ({ others, units }, options) => [await deleteOrphans(others, units[0], options)],

  async destroy({ others, units }, options) {
    const sets = await Promise.all(units.map((it) => inventoriesOf(others, it)));
    const all = inventorySet(sets.flatMap(({ inventories }) => inventories));
    return Promise.all(units.map((it) => destroyUnit(it, all, others, options)));
  },

  async close({ others, units }, options) {
    const query = {
      workspace: others.workspaceId,
      environment: 'preview',
      clients: units.slice(0, 1),
      namespace: 'default',
      checkout: others.checkout,
    };
    return [await destroyInstance(query, { name: PREVIEW }, others, options)];
  },
};
