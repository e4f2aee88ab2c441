import { FIELD_MANAGER } from '../../cluster/cluster.ts';
import { type KubeObject, annotationOf } from '../../kubernetes/object.ts';
import { unique } from '../../support/collections.ts';
import { describeOwner, pathOf, scopeKey } from '../inventory/inventory.ts';
import { ownerOf } from '../live.ts';
import type { Manifest } from '../manifests.ts';
import { managersOf } from './fields/managers.ts';
import type { Claim, Observation } from './observation.ts';
import type { Ownership } from './plan.ts';

type Transfer = Pick<Ownership, 'adoptedFrom' | 'takenFrom' | 'duplicate'>;

/** On what terms a declared object is, or becomes, this package's. */
export function ownershipOf(observation: Observation, { key }: Manifest): Ownership {
  const live = observation.live.get(key);
  const claims = observation.claims.get(key) ?? [];
  if (!live) return { previous: [], sharedWith: [] };

  const otherScopes = claims.filter(({ relation }) => relation === 'other scope');
  const disagreeing = otherScopes.filter(
    ({ declaration }) => declaration?.state === 'declared' && !declaration.isSameContent,
  );
  const superseded = claims.filter(
    ({ relation, isOwner, isOrphan }) =>
      relation === 'removed environment' || (relation === 'same scope' && (isOwner || isOrphan)),
  );
  const owner = claims.find(({ isOwner }) => isOwner);
  const isListed = observation.inventories.entries.has(key) || claims.length > 0;
  return {
    ...(disagreeing[0] && { adoptedFrom: describeClaim(disagreeing[0]) }),
    ...(owner && transferFrom(owner)),
    ...(!ownerOf(live) && !isListed && !isUnclaimed(live) && { adoptedFrom: describeMaker(live) }),
    previous: [...superseded, ...disagreeing],
    sharedWith: otherScopes.filter((claim) => !disagreeing.includes(claim)),
  };
}

export function describeClaim({ id, inventory, owner }: Claim): string {
  if (owner) return describeOwner(owner);
  return inventory
    ? `the inventory ${pathOf(inventory)} (id ${id})`
    : `the inventory with id ${id}`;
}

/** A package of this workspace gives up what it no longer declares. Anyone else needs `--adopt`. */
function transferFrom(claim: Claim): Transfer {
  const { relation, declaration, owner } = claim;
  if (relation === 'foreign' || !owner) return { adoptedFrom: describeClaim(claim) };
  if (relation === 'other scope') return {};
  if (relation === 'removed environment') return { takenFrom: `environment ${scopeKey(owner)}` };
  if (!declaration) return { takenFrom: owner.project };
  if (declaration.state === 'unknown')
    return { adoptedFrom: `${owner.project}, which cannot be read here and may still declare it` };
  return declaration.isSameCluster ? { duplicate: claim } : { adoptedFrom: describeClaim(claim) };
}

/** What we released or made for inventories, and what Kubernetes puts into every new Namespace. */
function isUnclaimed(live: KubeObject): boolean {
  const isDefaultAccount = live.kind === 'ServiceAccount' && live.metadata.name === 'default';
  return isDefaultAccount || managersOf(live).includes(FIELD_MANAGER);
}

function describeMaker(live: KubeObject): string {
  const helmRelease = annotationOf(live, 'meta.helm.sh/release-name');
  if (helmRelease) return `the Helm release ${helmRelease}`;
  return `no inventory (written by ${unique(managersOf(live)).join(', ') || 'an unknown client'})`;
}
