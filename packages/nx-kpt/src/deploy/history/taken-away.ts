import { type Identity, type Resource, identityKey, identityOf } from '../../kubernetes/object.ts';
import { parseOutput } from '../../package/output.ts';
import { flatMapAsync, unique } from '../../support/collections.ts';
import { DiagnosticError, attemptAsync } from '../../support/diagnostic.ts';
import { type Value, entriesOf, isMapping } from '../../yaml/value.ts';
import { shortDigest } from '../inventory/inventory.ts';
import type { Desired } from '../unit.ts';
import { type Revision, restoredBy } from './revision.ts';
import type { RevisionStore } from './store.ts';

// A rollback records each change that it takes away, as the digests of the objects that the change had
// added, altered or removed. An apply puts such a change back if it has every one of those digests.

/** Reads a revision as the desired state of a rollback. */
export async function readForRollback(
  store: RevisionStore,
  revisions: readonly Revision[],
  chosen: Revision,
): Promise<Pick<Desired, 'resources' | 'origin'>> {
  const read = async ({ number }: Revision): Promise<Resource[]> =>
    parseOutput(await store.read(number), `revision ${number}`);
  const resources = await read(chosen);
  const restored = digestsOf(resources);
  const later = revisions.filter((it) => it.number > chosen.number && !restoredBy(it));
  const changes = await flatMapAsync(later, async (revision) => {
    const content = await attemptAsync(() => read(revision));
    if (content instanceof DiagnosticError) return [];
    const identities = resources.map(({ object }) => identityOf(object));
    return [[...digestsOf(content, identities)].filter((it) => !restored.has(it)).join(' ')];
  });
  const earlier = takenAwayIn(revisions).filter((change) => !isIn(restored, change));
  const takenAway = unique([...earlier, ...changes]).filter(Boolean);
  return {
    resources,
    origin: {
      source: 'revision',
      provenance: chosen.provenance,
      revision: chosen.number,
      takenAway,
    },
  };
}

/** What the rollbacks since the last successful apply took away. */
export function takenAwayIn(revisions: readonly Revision[]): readonly string[] {
  const last = revisions.findLast(
    (it) => restoredBy(it) !== undefined || it.outcome === 'deployed',
  );
  return last?.takenAway ?? [];
}

/** What an apply would put back. `entries` are the objects that the package has now. */
export function findReturningContent(
  takenAway: readonly string[],
  resources: readonly Resource[],
  entries: readonly Identity[],
): { isWholeChange: boolean; resources: Resource[] } {
  const digests = digestsOf(resources, entries);
  const taken = new Set(takenAway.flatMap((change) => change.split(' ')));
  return {
    isWholeChange: takenAway.some((change) => isIn(digests, change)),
    resources: resources.filter((it) => taken.has(digestOf(it))),
  };
}

function isIn(digests: ReadonlySet<string>, change: string): boolean {
  return change.split(' ').every((digest) => digests.has(digest));
}

/** One for each resource, and one for each of `expected` that is not among them. */
function digestsOf(
  resources: readonly Resource[],
  expected: readonly Identity[] = [],
): Set<string> {
  const nameOf = (identity: Identity): string => identityKey({ ...identity, namespace: '' });
  const present = new Set(resources.map(({ object }) => nameOf(identityOf(object))));
  const absent = expected.map(nameOf).filter((name) => !present.has(name));
  return new Set([...resources.map(digestOf), ...absent.map(shortDigest)]);
}

function digestOf({ object }: Resource): string {
  const sorted = (_key: string, value: Value): Value =>
    isMapping(value)
      ? Object.fromEntries(entriesOf(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return shortDigest(JSON.stringify(object, sorted));
}
