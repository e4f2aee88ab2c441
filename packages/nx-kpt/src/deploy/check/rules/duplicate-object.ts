import { declaredTwice } from '../../desired/declarations.ts';
import type { Check } from './rule.ts';

/** Refuses an object that another package has applied and still declares. */
export const duplicateObject: Check = ({ plan }) =>
  plan.stages.flat().flatMap(({ manifest, ownership }) => {
    const declaration = ownership.duplicate?.declaration;
    if (declaration?.state !== 'declared') return [];
    return { error: declaredTwice(manifest, declaration.resource) };
  });
