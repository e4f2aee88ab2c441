import { DiagnosticError } from '../../support/diagnostic.ts';

const MAX_PLANS = 10;

/** The cluster changed after it was observed, so the plan must be made again. */
export class PlanOutdated extends DiagnosticError {
  constructor(reason: string) {
    super('plan-outdated', reason, { remedy: 'Run this again.' });
  }
}

/** Repeats `action`, which plans and executes, for as long as its plan turns out to be outdated. */
export async function replanning<T>(action: (isFirst: boolean) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await action(attempt === 1);
    } catch (error) {
      if (!(error instanceof PlanOutdated) || attempt === MAX_PLANS) throw error;
    }
  }
}
