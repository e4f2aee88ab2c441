import { type KubeObject, groupOf } from '../../kubernetes/object.ts';
import { listAt, mappingAt } from '../../yaml/value.ts';
import { type FieldError, errorIf } from '../field-error.ts';
import { type FormatName, KUBERNETES_FORMATS } from '../schema/formats.ts';
import { type Rules, checkEntries, checkLabels } from './rule.ts';

const MAX_ANNOTATION_KILOBYTES = 256;

/** The kinds whose names are not DNS subdomains, by group, or by group and kind. */
const NAME_FORMATS = new Map<string, FormatName>([
  ['/Event', 'pathSegment'],
  ['/Namespace', 'dnsLabel'],
  ['/Service', 'serviceName'],
  ['apiregistration.k8s.io', 'pathSegment'],
  ['apps/StatefulSet', 'dnsLabel'],
  ['certificates.k8s.io', 'pathSegment'],
  ['networking.k8s.io/IPAddress', 'pathSegment'],
  ['policy', 'pathSegment'],
  ['rbac.authorization.k8s.io', 'pathSegment'],
  ['storage.k8s.io/CSIDriver', 'pathSegment'],
]);

/** The limits for names that become part of a label's value. */
const NAME_LENGTHS = new Map([
  ['batch/CronJob', 52],
  ['batch/Job', 63],
]);

/** `namespace` is the one that the cluster would use: none for a kind that has none. */
export function checkNames(
  { apiVersion, kind, metadata }: KubeObject,
  namespace: string,
): FieldError[] {
  const group = groupOf(apiVersion);
  const type = `${group}/${kind}`;
  const format =
    KUBERNETES_FORMATS[NAME_FORMATS.get(type) ?? NAME_FORMATS.get(group) ?? 'subdomain'];
  const maxLength = NAME_LENGTHS.get(type) ?? Infinity;
  const { dnsLabel } = KUBERNETES_FORMATS;
  return [
    ...errorIf(!format.test(metadata.name), ['metadata', 'name'], `must be ${format.description}`),
    ...errorIf(
      metadata.name.length > maxLength,
      ['metadata', 'name'],
      `must have at most ${maxLength} characters`,
    ),
    ...errorIf(
      namespace !== '' && !dnsLabel.test(namespace),
      ['metadata', 'namespace'],
      `must be ${dnsLabel.description}`,
    ),
  ];
}

export const METADATA_RULES: Rules = {
  'meta.v1.ObjectMeta': (metadata) => {
    const texts = Object.entries(mappingAt(metadata, 'annotations') ?? {}).flat();
    const bytes = Buffer.byteLength(texts.filter((text) => typeof text === 'string').join(''));
    return [
      ...checkLabels(metadata, 'labels'),
      ...checkEntries(metadata, 'annotations', 'annotationKey'),
      ...errorIf(
        bytes > MAX_ANNOTATION_KILOBYTES * 1024,
        ['annotations'],
        `must hold at most ${MAX_ANNOTATION_KILOBYTES} KiB`,
      ),
    ];
  },

  'meta.v1.LabelSelector': (selector) => checkLabels(selector, 'matchLabels'),

  'meta.v1.LabelSelectorRequirement': (requirement) => {
    const { operator } = requirement;
    const hasValues = listAt(requirement, 'values').length > 0;
    if (operator === 'In' || operator === 'NotIn') {
      return errorIf(!hasValues, ['values'], `is required for ${operator}`);
    }
    const isUnary = operator === 'Exists' || operator === 'DoesNotExist';
    return errorIf(isUnary && hasValues, ['values'], 'can be set only for In and NotIn');
  },
};
