import type { ExecutorContext } from '@nx/devkit';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { runProgram } from '../../support/program.ts';
import { typedArguments, typedCommand } from '../plugin/run-hooks.ts';
import { awaitedTaskIds } from './nx-run.ts';
import { flagOf } from './options.ts';
import type { TaskSpec } from './task-spec.ts';

/** The flags that lift a guard. Nx hands each flag on to the packages that a selected one depends on. */
const CONSENT_FLAGS = [
  '--adopt',
  '--force-conflicts',
  '--allow-empty',
  '--prune-protected',
  '--force-prune',
  '--reapply',
  '--unknown-jobs',
];

/** The options with which `run-many` and `affected` choose projects, and `nx show projects` does too. */
const SELECTORS = /^(-p|--(projects|exclude|base|head|files|uncommitted|untracked))(=|$)/;

/** The consent flags that a task was given on the command line. */
function consentFlagsOf({ overrides }: TaskSpec): string[] {
  return Object.keys(overrides).filter((name) => CONSENT_FLAGS.includes(flagOf(name)));
}

export function withoutConsent(spec: TaskSpec): TaskSpec {
  const flags = consentFlagsOf(spec);
  return {
    ...spec,
    overrides: Object.fromEntries(
      Object.entries(spec.overrides).filter(([name]) => !flags.includes(name)),
    ),
  };
}

/** The ids of the tasks that have a consent flag only because a selected project depends on theirs. */
export async function findUnselected(
  specs: readonly TaskSpec[],
  context: ExecutorContext,
): Promise<Set<string>> {
  const { taskGraph, root } = context;
  const consenting = specs.filter((spec) => consentFlagsOf(spec).length > 0);
  if (consenting.length === 0 || !taskGraph) return new Set();
  const awaited = awaitedTaskIds(context);
  // Nx does not tell which tasks were asked for. One that no other waits for certainly was.
  const asked = new Set(
    Object.values(taskGraph.tasks).flatMap(({ id, target }) =>
      awaited.has(id) ? [] : target.project,
    ),
  );
  const inDoubt = consenting.filter(({ target }) => !asked.has(target.project));
  if (inDoubt.length === 0) return new Set();
  const isSelected = await readSelection(root);
  return new Set(inDoubt.filter(({ target }) => !isSelected(target.project)).map(({ id }) => id));
}

async function readSelection(root: string): Promise<(project: string) => boolean> {
  const command = typedCommand() ?? '';
  if (!/^(run-many|affected)/.test(command)) return () => false;
  const selectors = selectorsIn(typedArguments());
  if (command === 'run-many' && selectors.length === 0) return () => true;
  const args = [
    'show',
    'projects',
    '--json',
    ...(command === 'run-many' ? [] : ['--affected']),
    ...selectors,
  ];
  const { outcome, stdout, stderr } = await runProgram('nx', args, {
    cwd: root,
    preferLocal: true,
  });
  const list = /^\[.*\]$/m.exec(String(stdout))?.[0];
  if (outcome !== 'succeeded' || list === undefined)
    throw new DiagnosticError(
      'nx-failed',
      `nx show projects ${outcome}, so it is not known which packages the flags are meant for.\n${String(stdout)}${stderr}`,
      {
        remedy: 'Run the package that needs the flag by itself.',
      },
    );
  const selected = new Set(JSON.parse(list) as string[]);
  return (project) => selected.has(project);
}

/** Each of those options, with the words that follow it as its values. */
function selectorsIn(words: readonly string[]): string[] {
  let isSelector = false;
  return words.filter(
    (word) => (isSelector = word.startsWith('-') ? SELECTORS.test(word) : isSelector),
  );
}
