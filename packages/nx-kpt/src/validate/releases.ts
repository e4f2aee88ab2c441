import type { KubeObject } from '../kubernetes/object.ts';
import { REMOVALS, type Removal, removalAdvice } from '../kubernetes/removed-apis.ts';
import type { Fault } from './fault.ts';
import { type Remark, errorOf } from './finding.ts';
import { schemaRelease } from './schema/built-in.ts';

/** Fields that left a stable API, and the first release without them. */
const RETIRED_FIELDS = new Map([
  ['clusterName', 25],
  ['initializers', 16],
  ['ipFamily', 20],
  ['topologyKeys', 22],
]);

/** What to say of an API version that is due for removal. The schemas have none of these. */
export function judgeRemoval(removal: Removal, release: number, folder: string): Remark[] {
  const { apiVersion, kind, deprecatedIn, removedIn } = removal;
  const common = { path: ['apiVersion'], remedy: removalAdvice(apiVersion, kind, folder) };
  if (release >= removedIn) {
    const message = `${apiVersion} was removed in Kubernetes 1.${removedIn}`;
    return [{ ...common, severity: 'error', message }];
  }
  const unchecked: Remark = {
    severity: 'unchecked',
    path: ['apiVersion'],
    message: `the schemas come from Kubernetes 1.${schemaRelease()}, which has no ${apiVersion}`,
  };
  if (release < deprecatedIn) return [unchecked];
  const message = `${apiVersion} is deprecated since Kubernetes 1.${deprecatedIn}, and removed in 1.${removedIn}`;
  return [{ ...common, severity: 'warning', message }, unchecked];
}

/** The error for an API version that came after the release. */
export function judgeArrival({ apiVersion, kind }: KubeObject, release: number): Remark[] {
  const { since = 0 } =
    REMOVALS.find((old) => old.kind === kind && old.replacement?.apiVersion === apiVersion)
      ?.replacement ?? {};
  if (release >= since) return [];
  const message = `${apiVersion} is served only from Kubernetes 1.${since} on`;
  const remedy = `Use an older API version, or raise kubernetesVersion from 1.${release}.`;
  return [{ severity: 'error', path: ['apiVersion'], message, remedy }];
}

/** A fault against the built-in schemas. It is a warning where the release may let it pass. */
export function judgeFault(fault: Fault, release: number): Remark[] {
  const { about, path, remedy } = fault;
  if (about === 'field' && release < (RETIRED_FIELDS.get(String(path.at(-1))) ?? 0)) return [];
  if (about === 'field' && path.includes('openAPIV3Schema') && path.includes('items')) {
    // The server is not strict below the items of a CRD's schema: it drops the keyword.
    return [{ ...errorOf(fault), severity: 'warning' }];
  }
  // A near miss of a known name is a misspelling in any release.
  const mayBeNew =
    (about === 'field' || about === 'choice') && !remedy && release > schemaRelease();
  const error = errorOf(fault);
  if (!mayBeNew) return [error];
  const message = `${error.message} in Kubernetes 1.${schemaRelease()}, where the schemas come from`;
  return [{ ...error, severity: 'warning', message }];
}
