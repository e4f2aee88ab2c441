import { posix } from 'node:path';
import { readChart } from '../helm/config/chart.ts';
import { readLock } from '../helm/pull/lock.ts';
import { DEFAULT_ENVIRONMENT } from '../package/output.ts';
import type { Sources } from '../package/sources.ts';
import { packagesOf } from '../render/context.ts';
import { filterAsync, remember, unique } from '../support/collections.ts';
import { DiagnosticError, attemptAsync } from '../support/diagnostic.ts';
import { hasIgnoreRule } from '../upstream/ignored.ts';
import { readPullRecord } from '../upstream/pull-record.ts';
import { isCurrent } from '../upstream/state.ts';
import { InputPlanner } from '../workspace/graph/inputs.ts';
import type { SideRenderer } from './side-renderer.ts';

/** For each package, the projects whose pull must run before it is rendered. All are folders. */
export type PendingPulls = ReadonlyMap<string, readonly string[]>;

/** Whether a package's files are those of its lock, or it has no upstream. */
export function hasCurrentContent(sources: Sources, directory: string): boolean {
  const kptfile = sources.kptfile(directory);
  if (!kptfile.upstream) return true;
  const paths = sources.filesBelow(directory).map((file) => posix.relative(directory, file));
  return isCurrent(sources.root, kptfile, paths);
}

/** Leaves out the packages that need no pull. It runs no program. */
export async function findPendingPulls(
  renderer: SideRenderer,
  directories: readonly string[],
): Promise<PendingPulls> {
  const { analysis } = renderer;
  const planner = new InputPlanner(analysis);
  const known = new Map<string, Promise<boolean>>();
  // A broken package is for its render to report.
  const isPending = (project: string): Promise<boolean> =>
    remember(
      known,
      project,
      async () => (await attemptAsync(() => mayNeedPull(renderer, project))) === true,
    );
  const pending = new Map<string, string[]>();
  for (const directory of directories.filter((each) => analysis.isProject(each))) {
    const { pulls } = await planner.plan(directory);
    const folders = pulls.flatMap((name) => analysis.folderOf(name) ?? []);
    const needed = await filterAsync(folders, isPending);
    if (needed.length > 0) pending.set(directory, needed);
  }
  return pending;
}

/** This writes to the side's files, so they must be a copy. Gives the packages that a failure holds up. */
export async function runPulls(
  renderer: SideRenderer,
  pending: PendingPulls,
): Promise<Map<string, DiagnosticError>> {
  const { Pulls } = await import('../workspace/pull.ts');
  const workspace = await renderer.workspace();
  const run = new Pulls(workspace, []);
  const failures = new Map<string, DiagnosticError>();
  // In this order, a package is pulled before those inside it.
  for (const folder of unique([...pending.values()].flat()).sort()) {
    const project = workspace.project(renderer.analysis.nameOf(folder));
    const result = await attemptAsync(() =>
      run.pull(project, { environment: DEFAULT_ENVIRONMENT }, { force: true }),
    );
    if (!(result instanceof DiagnosticError)) continue;
    for (const [directory, pulls] of pending)
      if (pulls.includes(folder)) failures.set(directory, result);
  }
  return failures;
}

async function mayNeedPull({ root, analysis }: SideRenderer, project: string): Promise<boolean> {
  const { sources, contexts } = analysis;
  const lacksUpstream = (directory: string): boolean =>
    !hasCurrentContent(sources, directory) ||
    // Without a record, only git can tell the ignored content from the package's own files.
    (sources.kptfile(directory).upstream !== undefined &&
      hasIgnoreRule(root, directory) &&
      !readPullRecord(root, directory));
  const lacksLockedChart = (directory: string): boolean =>
    [...readLock(root, directory)].some(
      ([folder, { version }]) => readChart(root, folder)?.version !== version,
    );
  const { inputs } = await analysis.package(project);
  const charts = inputs.flatMap(({ builds }) => builds.flatMap((build) => build.charts));
  return (
    packagesOf(contexts[0], project).some((it) => lacksUpstream(it) || lacksLockedChart(it)) ||
    charts.some(({ repo, folder }) => repo !== undefined && !readChart(root, folder))
  );
}
