import { APPROVAL, isProtectedGroup } from '../../../validate/rules/definitions.ts';
import { updateTrivia, copyField, triviaAt } from '../../../yaml/trivia.ts';
import {
  type Mapping,
  ensureMapping,
  mappingAt,
  mappingsAt,
  stringAt,
  valueAt,
} from '../../../yaml/value.ts';
import type { Context, Conversion } from '../conversion.ts';
import { fillField, moveField, overlay, removeField } from '../fields.ts';
import { makeStructural } from './structural.ts';

/** The fields that v1beta1 shared among versions, with their names in each version of v1. */
const SHARED = [
  ['validation', 'schema'],
  ['subresources', 'subresources'],
  ['additionalPrinterColumns', 'additionalPrinterColumns'],
] as const;

const VERSIONED = ['version', 'versions', ...SHARED.map(([field]) => field)];

export const crd: Conversion = {
  convert(object, context) {
    const spec = mappingAt(object, 'spec');
    if (!spec) return;
    convertConversion(mappingAt(spec, 'conversion') ?? {}, context);
    const base = mappingAt(context.patched, 'spec') ?? {};
    const keepsUnknown = (spec.preserveUnknownFields ?? base.preserveUnknownFields) !== false;

    if (context.role === 'patch') {
      if (touchesVersions(object)) restateVersions(spec, base, keepsUnknown, context);
      if (spec.preserveUnknownFields === true) spec.preserveUnknownFields = false;
      return;
    }
    convertVersions(spec, keepsUnknown, context);
    fillField(spec, 'scope', 'Namespaced', 'versions');
    // Set the flag to false, since a cluster that took the CRD as v1beta1 has stored `true`.
    fillField(spec, 'preserveUnknownFields', false, 'versions');
    spec.preserveUnknownFields = false;
    addApprovalAnnotation(object, context);
  },

  isWhole: (object) => mappingAt(object, 'spec', 'names') !== undefined,

  refuse: (object, { role, patched }) =>
    role === 'patch' && !patched && touchesVersions(object)
      ? 'in v1 this patch must restate every version of its CRD, whose v1beta1 form is not at hand.'
      : undefined,

  moves: () => [
    [/^spec\/version$/, 'spec/versions/0/name'],
    [/^spec\/validation(?=\/|$)/, 'spec/versions/*/schema'],
    [/^spec\/(?=subresources|additionalPrinterColumns)/, 'spec/versions/*/'],
    [/\/JSONPath$/, '/jsonPath'],
    [/^spec\/conversion\/webhookClientConfig/, 'spec/conversion/webhook/clientConfig'],
    [/^spec\/conversion\/(?=conversionReviewVersions)/, 'spec/conversion/webhook/'],
  ],
};

function touchesVersions(patch: Mapping): boolean {
  return VERSIONED.some((field) => valueAt(patch, 'spec', field) !== undefined);
}

function convertVersions(spec: Mapping, keepsUnknown: boolean, context: Context): void {
  if (mappingsAt(spec, 'versions').length === 0) {
    const version: Mapping = {};
    copyField(spec, 'version', version, 'name');
    updateTrivia(version, 'name', { above: undefined });
    removeField(spec, 'versions');
    Object.assign(version, { served: true, storage: true });
    fillField(spec, 'versions', [version], 'version');
    updateTrivia(spec, 'versions', { above: triviaAt(spec, 'version')?.above });
  }
  removeField(spec, 'version');

  for (const [index, version] of mappingsAt(spec, 'versions').entries()) {
    for (const [field, name] of SHARED) {
      if (!version[name] && spec[field]) copyField(spec, field, version, name);
    }
    for (const column of mappingsAt(version, 'additionalPrinterColumns')) {
      moveField(column, 'JSONPath', 'jsonPath');
    }
    makeStructural(
      ensureMapping(version, 'schema', 'openAPIV3Schema'),
      keepsUnknown,
      (path, text) =>
        context.note(['spec', 'versions', index, 'schema', 'openAPIV3Schema', ...path], text),
    );
  }
  for (const [field] of SHARED) removeField(spec, field);
}

/** Puts all versions into a patch that changes one, since kustomize replaces that list whole. */
function restateVersions(
  spec: Mapping,
  base: Mapping,
  keepsUnknown: boolean,
  context: Context,
): void {
  const patched = overlay(base, spec);
  convertVersions(patched, keepsUnknown, context);
  for (const field of VERSIONED) removeField(spec, field);
  copyField(patched, 'versions', spec);
  context.note(['spec'], 'this patch now restates every version of the CRD, as v1 needs it to.');
}

function convertConversion(conversion: Mapping, { role, patched }: Context): void {
  moveField(conversion, 'webhookClientConfig', 'webhook', 'clientConfig');
  moveField(conversion, 'conversionReviewVersions', 'webhook', 'conversionReviewVersions');
  const isInPatched = valueAt(patched, 'spec', 'conversion', 'strategy') === 'Webhook';
  if (conversion.strategy !== 'Webhook' || (role === 'patch' && isInPatched)) return;
  fillField(ensureMapping(conversion, 'webhook'), 'conversionReviewVersions', ['v1beta1']);
}

function addApprovalAnnotation(object: Mapping, context: Context): void {
  const group = stringAt(object, 'spec', 'group') ?? '';
  if (!isProtectedGroup(group) || stringAt(object, 'metadata', 'annotations', APPROVAL)) return;
  ensureMapping(object, 'metadata', 'annotations')[APPROVAL] = 'unapproved, converted from v1beta1';
  context.note(
    ['spec', 'group'],
    `a CRD in ${group} needs the annotation ${APPROVAL}, which now says "unapproved". Put the URL of its approval there if it has one.`,
  );
}
