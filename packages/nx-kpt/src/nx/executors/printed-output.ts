import type { ExecutorContext } from '@nx/devkit';
import { typedCommand, typedOutputStyle } from '../plugin/run-hooks.ts';
import { awaitedTaskIds } from './nx-run.ts';

const STYLES_THAT_PRINT_ALL = ['static', 'stream', 'stream-without-prefixes'];

/**
 * Tells, by a task's id, whether Nx prints its output even if it succeeds. Where that is not
 * certain the answer is no, since a line that is shown twice is better than one that is lost.
 */
export function printsOutputOf(context: ExecutorContext): (id: string) => boolean {
  const style = typedOutputStyle() ?? process.env.NX_DEFAULT_OUTPUT_STYLE ?? '';
  if (STYLES_THAT_PRINT_ALL.includes(style) || process.env.NX_VERBOSE_LOGGING === 'true')
    return () => true;
  if (/^(run-many|affected)/.test(typedCommand() ?? 'run-many')) return () => false;
  // A command such as `nx apply cart` prints the task that was asked for, which no other waits for.
  const awaited = awaitedTaskIds(context);
  return (id) => !awaited.has(id);
}
