import type { ExecutorContext } from '@nx/devkit';
import type { Task } from '../../commands/task.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import type { Target } from '../../workspace/settings.ts';
import { inexactnessOf } from '../plugin/cache-safety.ts';
import { uncachedReason } from '../plugin/run-hooks.ts';
import { follows } from './nx-run.ts';

/**
 * Gives a check for each task of a cached target, which must have waited for `before`. Nx stores
 * every result that succeeds, so a task whose key is inexact must fail. The plugin's hook turns the
 * cache off for all such runs that it can foresee, and the first task then says why.
 */
export function cacheGuard(
  context: ExecutorContext,
  before: Target,
): (task: Task<unknown>) => void {
  let reasonToTell = uncachedReason();
  return (task) => {
    if (reasonToTell !== undefined)
      task.progress(`this run uses no cache, because ${reasonToTell}.`);
    reasonToTell = undefined;

    const planned = context.taskGraph?.tasks[task.id];
    if (!planned?.cache || process.env.NX_SKIP_NX_CACHE === 'true') return;
    const { targets = {} } = context.projectsConfigurations.projects[task.project.name] ?? {};
    const reason = follows(context, task, before)
      ? inexactnessOf(targets, planned.target.target)
      : `it did not run after ${before}, in the same environment`;
    if (reason === undefined) return;
    throw new DiagnosticError('cache-key-inexact', `this task cannot be cached: ${reason}.`, {
      remedy: 'To run it as it is, add --skip-nx-cache.',
    });
  };
}
