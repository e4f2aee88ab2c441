import type { Check } from './rule.ts';

/** Refuses what the server refused in the dry run. */
export const serverRefusal: Check = ({ plan }) =>
  [...plan.dryRunResults.values()].flatMap(({ refusal }) => (refusal ? { error: refusal } : []));
