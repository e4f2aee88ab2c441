import { type KubeObject, groupOf, versionOf } from '../kubernetes/object.ts';
import { didYouMean, nearest } from '../support/words.ts';
import type { CustomKind } from './custom-kinds.ts';
import type { FieldDiagnostic } from './field-error.ts';
import type { KubernetesSchemas } from './schema/built-in.ts';

/** For a kind that is in neither Kubernetes' schemas nor a CRD of the workspace. */
export function checkUnknownKind(
  { apiVersion, kind }: KubeObject,
  customKinds: readonly CustomKind[],
  schemas: KubernetesSchemas,
  minorVersion: number,
): FieldDiagnostic {
  const group = groupOf(apiVersion);
  const inGroup = schemas.kinds.filter((known) => known.group === group);
  const versions = schemas.kinds.filter((known) => known.kind === kind);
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
    return { code: 'unknown-kind', severity: 'unchecked', path, message, remedy };
  }

  const message = `Kubernetes 1.${schemas.minorVersion} does not serve ${kind} in ${apiVersion}`;
  const remedy =
    versions.length > 0
      ? `Use ${versions.map((known) => known.apiVersion).join(' or ')}.`
      : suggestion;
  const isPrerelease = /^v\d+(alpha|beta)\d+$/.test(versionOf(apiVersion));
  // Only the newer groups, which have a dot, still have versions that a cluster can turn on.
  const mayBeServed = isPrerelease
    ? group.includes('.') || (inGroup.length > 0 && minorVersion !== schemas.minorVersion)
    : minorVersion > schemas.minorVersion && inGroup.length > 0 && !remedy;
  if (!mayBeServed) return { code: 'unknown-kind', severity: 'error', path, message, remedy };
  return { code: 'unknown-kind', severity: 'unchecked', path, message: `${message} by default` };
}
