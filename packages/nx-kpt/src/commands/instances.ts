import {
  type Instance,
  type InstanceQuery,
  destroyInstance,
  findInstances,
} from '../deploy/instances.ts';
import { shortId } from '../deploy/inventory/inventory.ts';
import { InventoryStore } from '../deploy/inventory/store.ts';
import { formatChange, outcomeOf, summarise } from '../deploy/report/changes.ts';
import { flatMapAsync, unique } from '../support/collections.ts';
import { DiagnosticError, attemptAsync, diagnosticsOf } from '../support/diagnostic.ts';
import { formatDuration } from '../support/duration.ts';
import { formatTable } from '../support/table.ts';
import { type Scope, checkScope, hasInstances } from '../workspace/scope.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ChangeFlags } from './command.ts';
import { createConnector, repositoryOf } from './repository.ts';
import { describeRun } from './session.ts';

/** An `instance` or `olderThan` narrows the list, and so what is destroyed. */
export interface InstancesFlags extends Scope, ChangeFlags {
  /** In seconds. */
  readonly olderThan?: number;
  readonly destroy: boolean;
  readonly confirm: boolean;
}

export interface Output {
  readonly log: (text: string) => void;
  /** For what is no part of the result. */
  readonly progress: (text: string) => void;
}

const HEADINGS = ['INSTANCE', 'AGE', 'COMMIT', 'PACKAGES', 'CONTEXT'];
const ROOT = { root: '.' };

/** Lists an environment's instances, and destroys them on request. It renders nothing. */
export async function manageInstances(
  workspace: Workspace,
  flags: InstancesFlags,
  { log, progress }: Output,
): Promise<void> {
  checkFlags(workspace, flags);
  const query = await queryOf(workspace, flags, progress);
  const isChosen = ({ name, age }: Instance): boolean =>
    name === (flags.instance ?? name) && age >= (flags.olderThan ?? 0);
  const instances = (await findInstances(query)).filter(isChosen);
  if (instances.length === 0) log('No instances.');
  else formatTable([HEADINGS, ...instances.map(rowOf)]).forEach((line) => log(line));
  if (!flags.destroy) return;

  const suffix = flags.dryRun ? ' (dry run)' : '';
  const lockHolder = describeRun(workspace.variablesOf(ROOT, 'destroy', flags));
  const failures: Error[] = [];
  for (const instance of instances) {
    const say = (text: string): void => log(`${instance.name}: ${text}`);
    const { changes, warnings, failure } = await outcomeOf(async (reporter) => {
      const options = { ...flags, ...reporter, progress, lockHolder };
      if (!(await destroyInstance(query, instance, isChosen, options)))
        reporter.warn('it has just been applied, so it stays.');
    });
    for (const change of changes) say(formatChange(change) + suffix);
    for (const warning of warnings) say(`warning: ${warning}`);
    say(failure ? 'failed' : summarise(changes) + suffix);
    if (failure) failures.push(failure);
  }
  if (failures.length > 0) throw DiagnosticError.of(failures.flatMap(diagnosticsOf));
}

function rowOf({ name, age, commit, inventories }: Instance): string[] {
  const contexts = unique(inventories.map(({ client }) => client.cluster.context.name));
  const commitId = commit ? shortId(commit) : '-';
  return [name, formatDuration(age), commitId, String(inventories.length), contexts.join(',')];
}

function checkFlags({ settings }: Workspace, flags: InstancesFlags): void {
  checkScope(settings, flags);
  if (!hasInstances(settings, flags.environment)) {
    const names = Object.keys(settings.environments).filter((it) => hasInstances(settings, it));
    throw new DiagnosticError('instance-not-allowed', 'no environment with instances was chosen.', {
      at: { file: 'nx.json' },
      remedy:
        names.length > 0
          ? `Pass -c with one of: ${names.join(', ')}.`
          : 'Give an environment "instances": true, and choose it with -c.',
    });
  }
  if (!flags.destroy) return;
  if (flags.instance === undefined && flags.olderThan === undefined) {
    throw new DiagnosticError('instance-required', '--destroy does not say which instances.', {
      remedy: 'Add --older-than=7d or --instance=pr-123.',
    });
  }
  if (flags.confirm || flags.dryRun) return;
  throw new DiagnosticError(
    'destroy-unconfirmed',
    'this would delete all that those instances have applied, volumes and Namespaces too.',
    { remedy: 'See what that is with --dry-run. To delete it, run this again with --confirm.' },
  );
}

/** Searches the clusters that the environment's packages go to, and the environment's own. */
async function queryOf(
  workspace: Workspace,
  flags: InstancesFlags,
  notify: (text: string) => void,
): Promise<InstanceQuery> {
  const { environment } = flags;
  const repository = repositoryOf(workspace, {
    command: 'destroy',
    optionsOf: () => flags,
    notify,
  });
  const packages = repository.packages.filter((it) => repository.isIn(it, environment));
  const clusters = await flatMapAsync(packages, async ({ name }) => {
    const cluster = await attemptAsync(() => repository.clusterOf(name, flags));
    if (!(cluster instanceof DiagnosticError)) return [cluster];
    notify(`warning: the cluster of ${name} is not searched: ${cluster.reason}`);
    return [];
  });
  const context = flags.context ?? workspace.settings.environments[environment]?.context;
  if (context !== undefined || clusters.length === 0)
    clusters.push(createConnector(notify)(workspace.variablesOf(ROOT, 'destroy', flags), context));

  const byServer = new Map(clusters.map((cluster) => [cluster.context.server, cluster]));
  return {
    workspace: repository.id,
    environment,
    namespace: repository.inventoryNamespaceOf(''),
    clients: [...byServer.values()].map((it) => ({
      cluster: it,
      inventories: new InventoryStore(it),
    })),
  };
}
