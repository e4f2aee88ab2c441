import { skipUnchangedPackages } from '../commands/skip-unchanged.ts';
import { DEFAULT_ENVIRONMENT } from '../package/output.ts';
import type { Scope } from '../package/scope.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { runProgram } from '../support/program.ts';
import { count } from '../support/words.ts';
import { isFullCommitId } from '../upstream/git/refs.ts';
import { Git } from '../upstream/git/run.ts';
import { analyzeFiles, openFromFiles } from '../workspace/open.ts';
import { checkScope } from '../workspace/scope.ts';
import { targetName } from '../workspace/settings.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { parseFlags } from './flags.ts';

const FLAGS = {
  configuration: { type: 'string', short: 'c', default: DEFAULT_ENVIRONMENT },
  instance: { type: 'string' },
  context: { type: 'string' },
  'inventory-namespace': { type: 'string' },
} as const;

/** The part of `nx affected --graph=stdout` that lists the tasks. */
interface GraphJson {
  readonly tasks: {
    readonly tasks: Record<string, { target: { project: string; target: string } }>;
  };
}

/** Prints the projects that need no apply, as `nx run-many --exclude` takes them. */
export async function skipUnchanged(args: string[]): Promise<number> {
  const flags = parseFlags(args, FLAGS);
  const scope = { environment: flags.configuration, instance: flags.instance };
  const workspace = await openFromFiles(analyzeFiles('.'), { variables: process.env });
  checkScope(workspace.settings, scope);
  const notify = (text: string): void => console.error(workspace.printer.text(text));

  const skipped = await workspace.printer.maskingErrors(() =>
    skipUnchangedPackages({
      workspace,
      scope,
      notify,
      context: flags.context,
      inventoryNamespace: flags['inventory-namespace'],
      affectedSince: (commit) => affectedSince(workspace, scope, commit),
    }),
  );
  if (skipped.length > 0)
    notify(`Skipping ${count(skipped.length, 'unchanged package')}: ${skipped.join(', ')}`);
  console.log(skipped.join(','));
  return 0;
}

/** Only Nx knows what a service's build reads. */
async function affectedSince(
  { root, settings }: Workspace,
  { environment }: Scope,
  commit: string,
): Promise<Set<string> | undefined> {
  // Nx compares with the merge base, which hides the changes of a commit that is no ancestor.
  const isAncestor = ['merge-base', '--is-ancestor', commit, 'HEAD'];
  if (!isFullCommitId(commit) || (await new Git(root).ask(isAncestor)) === undefined)
    return undefined;

  const apply = targetName(settings, 'apply');
  const configuration = environment === DEFAULT_ENVIRONMENT ? [] : ['-c', environment];
  const args = ['affected', '-t', apply, ...configuration, `--base=${commit}`, '--graph=stdout'];
  const { outcome, stdout, stderr } = await runProgram('nx', args, {
    cwd: root,
    preferLocal: true,
    env: { NX_HEAD: undefined },
  });
  if (outcome !== 'succeeded')
    throw new DiagnosticError('nx-failed', `nx affected ${outcome}.\n${String(stdout)}${stderr}`);
  const { tasks } = (JSON.parse(String(stdout)) as GraphJson).tasks;
  return new Set(
    Object.values(tasks).flatMap(({ target }) => (target.target === apply ? target.project : [])),
  );
}
