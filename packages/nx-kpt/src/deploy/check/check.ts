import { throwAll } from '../../support/diagnostic.ts';
import type { Plan } from '../plan/plan.ts';
import { adoption } from './rules/adoption.ts';
import { dataLoss } from './rules/data-loss.ts';
import { duplicateObject } from './rules/duplicate-object.ts';
import { emptyPackage } from './rules/empty-package.ts';
import { fieldConflict } from './rules/field-conflict.ts';
import { inventoryMarker } from './rules/inventory-marker.ts';
import { olderCommit } from './rules/older-commit.ts';
import type { Check, CheckContext, Refusal } from './rules/rule.ts';
import { serverRefusal } from './rules/server-refusal.ts';
import { sharedChange } from './rules/shared-change.ts';

const CHECKS: readonly Check[] = [
  olderCommit,
  inventoryMarker,
  duplicateObject,
  adoption,
  sharedChange,
  fieldConflict,
  serverRefusal,
  emptyPackage,
  dataLoss,
];

/** A plan that may be executed. Only `approve` makes one. */
export interface CheckedPlan extends Plan {
  readonly isChecked: true;
}

/** Every reason not to execute a plan. */
export function findRefusals(context: CheckContext): Refusal[] {
  return CHECKS.flatMap((check) => check(context));
}

/** Fails with all the reasons not to execute a plan, if there are any. */
export function approve(context: CheckContext): CheckedPlan {
  throwAll(findRefusals(context).map(({ error }) => error));
  return { ...context.plan, isChecked: true };
}
