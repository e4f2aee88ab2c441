import type { KubeObject } from '../kubernetes/object.ts';
import { type Removal, introductionOf, removalAdvice } from '../kubernetes/removed-apis.ts';
import { type FieldDiagnostic, type FieldError, diagnosticOf } from './field-error.ts';
import { BASE_VERSION } from './schema/built-in.ts';

/** Fields that left a stable API, and the first minor version without them. */
const RETIRED_FIELDS = new Map([
  ['clusterName', 25],
  ['initializers', 16],
  ['ipFamily', 20],
  ['topologyKeys', 22],
]);

export interface KubernetesVersions {
  /** The version to check for: the 34 of 1.34. */
  readonly minorVersion: number;
  /** The nearest minor version whose schemas we have. */
  readonly schemaVersion: number;
}

/** For an API version that is deprecated or removed. */
export function checkRemoval(
  removal: Removal,
  { minorVersion, schemaVersion }: KubernetesVersions,
  folder: string,
  hasSchema: boolean,
): FieldDiagnostic[] {
  const { apiVersion, kind, deprecatedIn, removedIn } = removal;
  const common = { path: ['apiVersion'], remedy: removalAdvice(apiVersion, kind, folder) };
  if (minorVersion >= removedIn) {
    const message = `${apiVersion} was removed in Kubernetes 1.${removedIn}`;
    return [{ ...common, code: 'api-removed', severity: 'error', message }];
  }
  const missing: FieldDiagnostic = {
    code: 'schema-missing',
    severity: 'unchecked',
    path: ['apiVersion'],
    message: `the schemas come from Kubernetes 1.${schemaVersion}, which has no ${apiVersion}`,
  };
  const unchecked = hasSchema ? [] : [missing];
  if (minorVersion < deprecatedIn) return unchecked;
  const message = `${apiVersion} is deprecated since Kubernetes 1.${deprecatedIn}, and removed in 1.${removedIn}`;
  return [{ ...common, code: 'api-deprecated', severity: 'warning', message }, ...unchecked];
}

/** The error for an API version that is newer than the version of Kubernetes. */
export function checkIntroduction(
  { apiVersion, kind }: KubeObject,
  minorVersion: number,
): FieldDiagnostic[] {
  const since = introductionOf(apiVersion, kind);
  if (minorVersion >= since) return [];
  const message = `${apiVersion} is served only from Kubernetes 1.${since} on`;
  const remedy = `Use an older API version, or raise kubernetesVersion from 1.${minorVersion}.`;
  return [{ code: 'api-too-new', severity: 'error', path: ['apiVersion'], message, remedy }];
}

/** Turns a schema error into a warning where the chosen Kubernetes may accept the field. */
export function adjustForVersion(
  fieldError: FieldError,
  { minorVersion, schemaVersion }: KubernetesVersions,
): FieldDiagnostic[] {
  const { code, path, remedy } = fieldError;
  if (code === 'unknown-field' && minorVersion < (RETIRED_FIELDS.get(String(path.at(-1))) ?? 0))
    return [];
  if (code === 'unknown-field' && path.includes('openAPIV3Schema') && path.includes('items')) {
    // The server is not strict below the items of a CRD's schema: it drops the keyword.
    return [{ ...diagnosticOf(fieldError), severity: 'warning' }];
  }
  // Only warn of a field or choice that may be newer than our schemas, unless it is close to a
  // known name. Choices are known only up to the base version, as later schemas' source lists none.
  const listedIn =
    code === 'unknown-choice' ? Math.min(schemaVersion, BASE_VERSION) : schemaVersion;
  const mayBeNew =
    (code === 'unknown-field' || code === 'unknown-choice') && !remedy && minorVersion > listedIn;
  const error = diagnosticOf(fieldError);
  if (!mayBeNew) return [error];
  const message = `${error.message} in Kubernetes 1.${listedIn}, where the schemas come from`;
  return [{ ...error, severity: 'warning', message }];
}
