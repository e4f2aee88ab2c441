import type { Address } from '../../cluster/cluster.ts';
import {
  type Identity,
  type KubeObject,
  annotationOf,
  identityKey,
} from '../../kubernetes/object.ts';
import { type Scope, scopeName } from '../../package/scope.ts';
import { textsOf } from '../../yaml/trivia.ts';
import { type Mapping, mappingAt, mappingsAt, stringAt } from '../../yaml/value.ts';
import { inCurrentGroup } from '../model/live.ts';

export const RESOURCE_GROUP = {
  apiVersion: 'kpt.dev/v1alpha1',
  group: 'kpt.dev',
  kind: 'ResourceGroup',
} as const;

export const ID_LABEL = 'cli-utils.sigs.k8s.io/inventory-id';
export const FORMAT_VERSION = '1';
export const DIGEST_LENGTH = 8;

const ANNOTATIONS = {
  version: 'nx-kpt.dev/inventory-version',
  workspace: 'nx-kpt.dev/workspace',
  project: 'nx-kpt.dev/project',
  environment: 'nx-kpt.dev/environment',
  instance: 'nx-kpt.dev/instance',
  appliedDigests: 'nx-kpt.dev/applied',
  sharedDigests: 'nx-kpt.dev/shared',
  fieldDigests: 'nx-kpt.dev/fields',
  commit: 'nx-kpt.dev/commit',
  commitTime: 'nx-kpt.dev/commit-time',
  unfinished: 'nx-kpt.dev/unfinished',
  completions: 'nx-kpt.dev/runs',
  pendingHooks: 'nx-kpt.dev/pending-hooks',
  lockId: 'nx-kpt.dev/lock-id',
  lockHolder: 'nx-kpt.dev/lock-holder',
  lockRenewed: 'nx-kpt.dev/lock-renewed',
} as const;

/** Two lists of this length still fit in the 256 KB that an object's annotations may take. */
const MAX_DIGESTS = 15_000;

/** The package that an inventory was last written for. */
export interface InventoryOwner extends Scope {
  readonly workspace: string;
  readonly project: string;
}

export interface InventoryName {
  readonly namespace: string;
  readonly name: string;
  /** What its objects carry as their owner. */
  readonly id: string;
}

export interface Commit {
  readonly id: string;
  /** When it was committed, in ISO 8601. */
  readonly time: string;
}

export type HookEvent = 'install' | 'upgrade';

export interface Lock {
  /** Unique to one holding of the lock. */
  readonly id: string;
  readonly holder: string;
  /** In milliseconds, by the API server's clock. */
  readonly renewed: number;
}

export interface InventoryContent extends InventoryName {
  /** One that only kpt has written has none. */
  readonly owner: InventoryOwner | undefined;
  readonly entries: readonly Identity[];
  /** The `appliedDigest` of each object. They only ever spare requests. */
  readonly appliedDigests: readonly string[];
  /** The `sharedDigest` of each object that another environment lists too. */
  readonly sharedDigests: readonly string[];
  /** The `fieldDigest` of each field that was applied, as far as there is room. */
  readonly fieldDigests?: readonly string[];
  /** The commit that was last applied. */
  readonly commit: Commit | undefined;
  /** Whether the last apply is still running, or has failed or been killed. */
  readonly isUnfinished?: boolean;
  /** By `identityKey`, the content digest with which a Job or hook last completed. */
  readonly completions?: ReadonlyMap<string, string>;
  /** Set from the start of an install or upgrade until its last hook has succeeded. */
  readonly pendingHooks?: HookEvent;
  readonly lock: Lock | undefined;
}

/** A ResourceGroup in a cluster. */
export interface Inventory extends InventoryContent {
  readonly version: string;
  readonly object: KubeObject;
}

export function parseInventory(object: KubeObject): Inventory {
  const read = (field: keyof typeof ANNOTATIONS): string =>
    annotationOf(object, ANNOTATIONS[field]) ?? '';
  const digestsIn = (text: string): string[] =>
    text.match(new RegExp(`.{${DIGEST_LENGTH}}`, 'g')) ?? [];
  const owner = {
    workspace: read('workspace'),
    project: read('project'),
    environment: read('environment'),
    instance: read('instance') || undefined,
  };
  const renewed = Date.parse(read('lockRenewed')) || 0;
  return {
    namespace: object.metadata.namespace ?? '',
    name: object.metadata.name,
    id: stringAt(object, 'metadata', 'labels', ID_LABEL) ?? '',
    version: read('version') || FORMAT_VERSION,
    owner: owner.project === '' ? undefined : owner,
    entries: mappingsAt(object, 'spec', 'resources').map((entry) => {
      const { group = '', kind = '', namespace = '', name = '' } = textsOf(entry);
      return inCurrentGroup({ group, kind, namespace, name });
    }),
    appliedDigests: digestsIn(read('appliedDigests')),
    sharedDigests: digestsIn(read('sharedDigests')),
    fieldDigests: digestsIn(read('fieldDigests')),
    commit: read('commit') ? { id: read('commit'), time: read('commitTime') } : undefined,
    isUnfinished: read('unfinished') === 'true',
    completions: new Map(
      [...read('completions').matchAll(/^(\w+) (.+)$/gm)].map(([, digest = '', key = '']) => [
        key,
        digest,
      ]),
    ),
    pendingHooks: (['install', 'upgrade'] as const).find((it) => it === read('pendingHooks')),
    lock: read('lockId') ? { id: read('lockId'), holder: read('lockHolder'), renewed } : undefined,
    object,
  };
}

/** The ResourceGroup with this content, and with whatever else `base` has. */
export function formatInventory(content: InventoryContent, base: Mapping): KubeObject {
  const { namespace, name, id, owner, entries, commit, lock } = content;
  const join = (digests: readonly string[]): string | undefined =>
    digests.slice(0, MAX_DIGESTS).join('') || undefined;
  const completions = entries.map(identityKey).flatMap((key) => {
    const digest = content.completions?.get(key);
    return digest ? `${digest} ${key}` : [];
  });
  const roomForFields = Math.max(0, MAX_DIGESTS - 2 * entries.length);
  const annotations = {
    [ANNOTATIONS.version]: owner && FORMAT_VERSION,
    [ANNOTATIONS.workspace]: owner?.workspace,
    [ANNOTATIONS.project]: owner?.project,
    [ANNOTATIONS.environment]: owner?.environment,
    [ANNOTATIONS.instance]: owner?.instance,
    [ANNOTATIONS.appliedDigests]: join(content.appliedDigests),
    [ANNOTATIONS.sharedDigests]: join(content.sharedDigests),
    [ANNOTATIONS.fieldDigests]: join(content.fieldDigests?.slice(0, roomForFields) ?? []),
    [ANNOTATIONS.commit]: commit?.id,
    [ANNOTATIONS.commitTime]: commit?.time,
    [ANNOTATIONS.unfinished]: content.isUnfinished ? 'true' : undefined,
    [ANNOTATIONS.completions]: completions.join('\n') || undefined,
    [ANNOTATIONS.pendingHooks]: content.pendingHooks,
    [ANNOTATIONS.lockId]: lock?.id,
    [ANNOTATIONS.lockHolder]: lock?.holder,
    [ANNOTATIONS.lockRenewed]: lock && new Date(lock.renewed).toISOString(),
  };
  return {
    apiVersion: RESOURCE_GROUP.apiVersion,
    kind: RESOURCE_GROUP.kind,
    metadata: {
      ...mappingAt(base, 'metadata'),
      namespace,
      name,
      labels: { ...mappingAt(base, 'metadata', 'labels'), [ID_LABEL]: id },
      annotations: { ...mappingAt(base, 'metadata', 'annotations'), ...annotations },
    },
    spec: {
      ...mappingAt(base, 'spec'),
      resources: entries.map(({ group, kind, namespace, name }) => ({
        group,
        kind,
        namespace,
        name,
      })),
    },
  };
}

export function addressOfInventory({ namespace, name }: InventoryName): Address {
  return { ...RESOURCE_GROUP, namespace, name };
}

/** `default/shop-apps-cart-1f0c9a2b7e`, which is also unique in a cluster. */
export function pathOf({ namespace, name }: Omit<InventoryName, 'id'>): string {
  return `${namespace}/${name}`;
}

export function isSameOwner(left: InventoryOwner | undefined, right: InventoryOwner): boolean {
  return (
    left?.project === right.project &&
    left.workspace === right.workspace &&
    scopeName(left) === scopeName(right)
  );
}

export function describeOwner(owner: InventoryOwner): string {
  return `${owner.project} (workspace ${owner.workspace}, environment ${scopeName(owner)})`;
}

export function shortId({ id }: Commit): string {
  return id.slice(0, 12);
}

export function describeCommit(commit: Commit): string {
  return `${shortId(commit)} (${commit.time})`;
}
