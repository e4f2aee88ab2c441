import { describeIdentity } from '../../../kubernetes/object.ts';
import { DiagnosticError } from '../../../support/diagnostic.ts';
import type { Check } from './rule.ts';

/** Refuses to take an object from its owner without `--adopt`. */
export const adoption: Check = ({ plan, options }) =>
  plan.stages.flat().flatMap(({ manifest, ownership: { adoptedFrom } }) => {
    if (adoptedFrom === undefined || options.adopt) return [];
    const error = new DiagnosticError(
      'object-has-owner',
      `${describeIdentity(manifest.address)} exists, and belongs to ${adoptedFrom}.`,
      { at: manifest, remedy: 'Rename or remove it here, or take it over with --adopt.' },
    );
    const note = `needs --adopt: it belongs to ${adoptedFrom}`;
    return { error, missingFlag: { note, keys: [manifest.key] } };
  });
