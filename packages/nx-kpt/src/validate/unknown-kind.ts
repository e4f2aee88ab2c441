import { type KubeObject, groupOf, versionOf } from '../kubernetes/object.ts';
import { didYouMean, nearest } from '../support/words.ts';
import type { CustomKind } from './custom-kinds.ts';
import type { Remark } from './finding.ts';
import { builtInKinds, schemaRelease } from './schema/built-in.ts';

/** What to say of a kind that neither Kubernetes' schemas nor a CRD at hand describe. */
export function judgeUnknownKind(
  { apiVersion, kind }: KubeObject,
  customKinds: readonly CustomKind[],
  release: number,
): Remark {
  const group = groupOf(apiVersion);
  const inGroup = builtInKinds().filter((known) => known.group === group);
  const versions = builtInKinds().filter((known) => known.kind === kind);
  const path = [versions.length > 0 ? 'apiVersion' : 'kind'];
  const siblings = [...inGroup, ...customKinds.filter((known) => known.group === group)];
  const suggestion = didYouMean(
    kind,
    siblings.map((known) => known.kind),
  ).trim();

  // The group of a CRD always has a dot.
  const mayBeCustom = group.includes('.') && inGroup.length === 0;
  if (mayBeCustom) {
    const message = `no CRD in the workspace defines ${kind} in ${group}`;
    const meant = nearest(
      apiVersion,
      versions.map((known) => known.apiVersion),
    );
    const remedy = meant === undefined ? suggestion : `Did you mean "${meant}"?`;
    return { severity: 'unchecked', path, message, remedy };
  }

  const message = `Kubernetes 1.${schemaRelease()} does not serve ${kind} in ${apiVersion}`;
  const remedy =
    versions.length > 0
      ? `Use ${versions.map((known) => known.apiVersion).join(' or ')}.`
      : suggestion;
  const isPrerelease = /^v\d+(alpha|beta)\d+$/.test(versionOf(apiVersion));
  // Only the newer groups, which have a dot, still have versions that a cluster can turn on.
  const mayBeServed = isPrerelease
    ? group.includes('.') || (inGroup.length > 0 && release !== schemaRelease())
    : release > schemaRelease() && inGroup.length > 0 && !remedy;
  if (!mayBeServed) return { severity: 'error', path, message, remedy };
  return { severity: 'unchecked', path, message: `${message} by default` };
}
