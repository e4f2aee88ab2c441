import { DiagnosticError } from '../../support/diagnostic.ts';
import { nearest } from '../../support/words.ts';
import type { Batch } from './batch.ts';
import { flagOf } from './options.ts';

/** Losing one of these flags would change a cluster that was meant to be spared. */
const SAFEGUARDS = ['context', 'dry-run', 'prune', 'refuse-older', 'rollback-on-failure'];

const CHOOSE_CONTEXT = 'Choose a context with --context.';
/** How kubectl, Helm and other parts of Nx spell the same options. */
const BORROWED = new Map([
  ['d', 'Did you mean --dry-run?'],
  ['atomic', 'Did you mean --rollback-on-failure?'],
  ['revision', 'Choose the revision of a rollback with --to.'],
  ['args', 'Write the flags themselves, without --args.'],
  ['kubeconfig', 'Set the variable KUBECONFIG instead.'],
  ['kube-context', 'Did you mean --context?'],
  ['cluster', CHOOSE_CONTEXT],
  ['server', CHOOSE_CONTEXT],
  ['env', 'Choose an environment with -c.'],
  ['namespace', 'Name the namespace in the manifests, or choose a context that has it.'],
]);

/** Fails for a command that would reach another cluster, or do more there, than its author meant. */
export function refuseLostFlags({ tasks, overrides, context }: Batch<unknown>): void {
  const graph = context.taskGraph?.tasks ?? {};
  const typed = new Set(Object.values(graph).flatMap((task) => flagsIn(task.overrides)));
  for (const { id } of tasks) {
    const received = flagsIn(overrides.get(id) ?? {});
    received.forEach(refuseMisspelling);
    const lost = SAFEGUARDS.find((flag) => typed.has(flag) && !received.includes(flag));
    if (lost) throw notForwarded(lost, id);
  }
}

function flagsIn(overrides: object): string[] {
  return Object.keys(overrides).map((name) => flagOf(name).slice('--'.length));
}

/** Other unknown flags pass, because Nx hands every flag to each target of a run. */
function refuseMisspelling(flag: string): void {
  if (SAFEGUARDS.includes(flag)) return;
  const meant = nearest(flag, SAFEGUARDS);
  const remedy = BORROWED.get(flag) ?? (meant && `Did you mean --${meant}?`);
  if (remedy)
    throw new DiagnosticError('option-unknown', `there is no option "${flag}".`, { remedy });
}

/** A `dependsOn` in `targetDefaults` or `project.json` replaces ours, and keeps flags to itself. */
function notForwarded(flag: string, task: string): DiagnosticError {
  return new DiagnosticError(
    'option-not-forwarded',
    `the command has --${flag}, but Nx did not pass it on to ${task}.`,
    {
      remedy:
        'In nx.json or project.json, add "params": "forward" to the dependsOn entry that leads to this task.',
    },
  );
}
