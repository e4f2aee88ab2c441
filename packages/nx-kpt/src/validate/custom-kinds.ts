import { type KubeObject, type Resource } from '../kubernetes/object.ts';
import { lazy } from '../support/collections.ts';
import type { Location } from '../support/diagnostic.ts';
import { type Mapping, mappingAt, mappingsAt, stringAt, valueAt } from '../yaml/value.ts';
import type { FieldChecker } from './fields.ts';
import type { Schema } from './schema/schema.ts';

/** A kind as a CRD in the workspace defines it. */
export interface CustomKind {
  readonly group: string;
  readonly kind: string;
  readonly plural: string;
  readonly at: Location;
  readonly isNamespaced: boolean;
  /** The versions that are served. */
  readonly versions: () => ReadonlyMap<string, CustomVersion>;
}

export interface CustomVersion {
  /** Missing where the CRD has none, or one that is malformed. */
  readonly schema: Schema | undefined;
  /** False under a v1beta1 CRD that keeps unknown fields. */
  readonly isClosed: boolean;
  /** Whether `status` is a subresource, which a manifest cannot set. */
  readonly ownsStatus: boolean;
  readonly isDeprecated: boolean;
}

export function customKindOf({ object, file, line }: Resource, checker: FieldChecker): CustomKind {
  return {
    group: stringAt(object, 'spec', 'group') ?? '',
    kind: stringAt(object, 'spec', 'names', 'kind') ?? '',
    plural: stringAt(object, 'spec', 'names', 'plural') ?? '',
    at: { file, line },
    isNamespaced: valueAt(object, 'spec', 'scope') !== 'Cluster',
    // Read the versions lazily: a package uses few of its CRDs, and some take megabytes.
    versions: lazy(() => versionsOf(object, checker)),
  };
}

/** Reads v1beta1 too, where all versions can share one `spec.validation` and `spec.subresources`. */
function versionsOf(crd: KubeObject, checker: FieldChecker): Map<string, CustomVersion> {
  const spec = mappingAt(crd, 'spec') ?? {};
  const listed = mappingsAt(spec, 'versions');
  const all = listed.length > 0 ? listed : [{ name: spec.version, served: true }];
  const isClosed = !crd.apiVersion.endsWith('v1beta1') || spec.preserveUnknownFields === false;
  return new Map(
    all
      .filter(({ served }) => served === true)
      .map((version: Mapping) => {
        const schema = mappingAt(version.schema ?? spec.validation, 'openAPIV3Schema');
        const status = mappingAt(version.subresources ?? spec.subresources, 'status');
        return [
          stringAt(version, 'name') ?? '',
          {
            schema: schema && checker.usableSchema(schema),
            isClosed,
            ownsStatus: status !== undefined,
            isDeprecated: version.deprecated === true,
          },
        ];
      }),
  );
}
