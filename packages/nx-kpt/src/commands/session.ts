import { hostname } from 'node:os';
import type { ChangeOptions } from '../deploy/options.ts';
import {
  type Outcome,
  formatChange,
  isDrift,
  isNotable,
  summarise,
} from '../deploy/report/changes.ts';
import type { Run } from '../deploy/run/run.ts';
import type { PackageTarget } from '../deploy/target.ts';
import { DeploymentTargets } from '../deploy/targets.ts';
import { DEFAULT_ENVIRONMENT } from '../package/output.ts';
import { flatMapAsync, unique } from '../support/collections.ts';
import { DiagnosticError, attemptAsync } from '../support/diagnostic.ts';
import type { Variables } from '../support/program.ts';
import { type Scope, hasInstances } from '../workspace/scope.ts';
import type { Settings, Target } from '../workspace/settings.ts';
import type { ChangeFlags, ClusterOptions, Job, PlannedJob, Request } from './command.ts';
import { repositoryOf } from './repository.ts';

/** What all cluster commands share: their packages on their clusters, and how they report. */
export class Session<Options extends ClusterOptions> implements Run {
  readonly targets: DeploymentTargets;
  readonly batched: readonly PackageTarget[];
  readonly planned: readonly PackageTarget[];
  /** The options of any project: those of its job in this run, or else those of the first job. */
  readonly optionsOf: (name: string) => Options;
  readonly #command: Target;
  readonly #request: Request<Options, Job<Options>>;
  readonly #jobs: ReadonlyMap<string, Job<Options>>;
  readonly #shownContexts = new Set<string>();

  static async start<Options extends ClusterOptions>(
    command: Target,
    request: Request<Options, Job<Options>>,
  ): Promise<Session<Options>> {
    const { workspace, jobs } = request;
    for (const { scope } of jobs) requireScope(workspace.settings, scope);
    const byName = new Map(request.planned.map((job) => [job.project.name, job]));
    const optionsOf = (name: string): Options =>
      (byName.get(name) ?? request.planned[0])?.options as Options;
    const notify = (text: string): void => jobs[0]?.progress(text);
    const targets = new DeploymentTargets(repositoryOf(workspace, { command, optionsOf, notify }));

    // A package that cannot be placed fails in its own job, and takes no part in any other.
    const place = async ({ project, scope }: PlannedJob<Options>): Promise<PackageTarget[]> => {
      if (command !== 'orphans' && workspace.exclusionOf(project, scope) !== undefined) return [];
      const target = await attemptAsync(() => targets.target(project.name, scope));
      return target instanceof DiagnosticError ? [] : [target];
    };
    const batched = await flatMapAsync(jobs, place);
    const planned = unique([...batched, ...(await flatMapAsync(request.planned, place))]);
    return new Session(command, request, { targets, batched, planned, optionsOf });
  }

  private constructor(
    command: Target,
    request: Request<Options, Job<Options>>,
    placed: Pick<Session<Options>, 'targets' | 'batched' | 'planned' | 'optionsOf'>,
  ) {
    this.targets = placed.targets;
    this.batched = placed.batched;
    this.planned = placed.planned;
    this.optionsOf = placed.optionsOf;
    this.#command = command;
    this.#request = request;
    this.#jobs = new Map(request.jobs.map((job) => [job.project.name, job]));
  }

  readonly dependenciesOf = (name: string): readonly string[] =>
    this.#request.workspace.project(name).dependencies;

  changeOptionsOf({ name, scope }: PackageTarget, flags: ChangeFlags): ChangeOptions {
    const { workspace, jobs, signal } = this.#request;
    const variables = workspace.variablesOf(workspace.project(name), this.#command, scope);
    const progress =
      this.#jobs.get(name)?.progress ?? ((text: string) => jobs[0]?.progress(`${name}: ${text}`));
    const { dryRun, wait, timeout } = flags;
    return { dryRun, wait, timeout, progress, signal, lockHolder: describeRun(variables) };
  }

  /** Gives the job's target, and prints its context. */
  async open({ project, scope, log, progress }: Job<Options>): Promise<PackageTarget> {
    const target = await this.targets.target(project.name, scope);
    const { name, server } = target.cluster.context;
    log(`Context: ${name} (${server})`);
    if (!this.#shownContexts.has(name)) progress(`using the context ${name} (${server})`);
    this.#shownContexts.add(name);
    return target;
  }
}

/** Unchanged objects are only counted, so that what did change stands out. */
export function reportOutcome(job: Job<ChangeFlags>, outcome: Outcome): void {
  for (const change of outcome.changes.filter(isDrift)) job.log(formatChange(change));
  reportSummary(job, outcome, job.options.dryRun);
}

/** Ends a job's report, and fails if its outcome is a failure. */
export function reportSummary(job: Job<unknown>, outcome: Outcome, dryRun: boolean): void {
  const { changes, warnings, failure } = outcome;
  const suffix = dryRun ? ' (dry run)' : '';
  for (const change of changes.filter(isNotable)) job.addToSummary(formatChange(change) + suffix);
  for (const warning of warnings) job.announce(`warning: ${warning}`);
  if (!failure || (changes.length > 0 && !dryRun)) job.announce(summarise(changes) + suffix);
  if (failure) throw failure;
}

/** Nx runs with no configuration when `-c` names one that it does not know. */
function requireScope(settings: Settings, { environment, instance }: Scope): void {
  const declared = Object.keys(settings.environments);
  if (declared.length > 0 && environment === DEFAULT_ENVIRONMENT) {
    throw new DiagnosticError(
      'environment-required',
      'this workspace has environments, and none of them was chosen.',
      {
        at: { file: 'nx.json' },
        remedy: `Pass -c with one of: ${declared.join(', ')}. If you did, check its spelling.`,
      },
    );
  }
  if (instance !== undefined || !hasInstances(settings, environment)) return;
  throw new DiagnosticError(
    'instance-required',
    `the environment "${environment}" has instances, and none of them was chosen.`,
    { at: { file: 'nx.json' }, remedy: 'Pass one, such as --instance=pr-123.' },
  );
}

/** `ada@laptop (process 4711)`, and the address of the CI job if there is one. */
export function describeRun(variables: Variables): string {
  const { USER, USERNAME, GITHUB_SERVER_URL, GITHUB_REPOSITORY, GITHUB_RUN_ID } = variables;
  const github =
    GITHUB_RUN_ID &&
    [GITHUB_SERVER_URL, GITHUB_REPOSITORY, 'actions/runs', GITHUB_RUN_ID].join('/');
  const place = [USER ?? USERNAME, hostname()].filter(Boolean).join('@');
  const details = [`process ${process.pid}`, github ?? variables.CI_JOB_URL ?? variables.BUILD_URL];
  return `${place} (${details.filter(Boolean).join(', ')})`;
}
