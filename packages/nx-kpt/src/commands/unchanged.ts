import { pathOf } from '../deploy/inventory/inventory.ts';
import { DeploymentTargets } from '../deploy/targets.ts';
import { mapAsync, remember } from '../support/collections.ts';
import { DiagnosticError, attemptAsync } from '../support/diagnostic.ts';
import type { Project } from '../workspace/project.ts';
import type { Scope } from '../workspace/scope.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ClusterOptions } from './command.ts';
import { repositoryOf } from './repository.ts';

export interface UnchangedRequest extends ClusterOptions {
  readonly workspace: Workspace;
  readonly scope: Scope;
  /** The projects that the changes since a commit affect, or undefined if that cannot be told. */
  readonly affectedSince: (commit: string) => Promise<ReadonlySet<string> | undefined>;
  readonly notify: (text: string) => void;
}

/**
 * Names the packages that would start a build although the cluster already has what it would give:
 * their last apply succeeded, and no change since that commit affects them. Other packages cost
 * little to apply again, which also undoes drift.
 *
 * Their inventories get this checkout's commit, as after an apply that changes nothing. Otherwise
 * a late run of a commit in between would not count as older.
 */
export async function skipUnchangedPackages(request: UnchangedRequest): Promise<string[]> {
  const { workspace, scope, notify } = request;
  const repository = repositoryOf(workspace, {
    command: 'apply',
    optionsOf: () => request,
    notify,
  });
  const commit = await repository.checkout.commit();
  if (!commit) return [];
  const targets = new DeploymentTargets(repository);
  const affected = new Map<string, ReturnType<UnchangedRequest['affectedSince']>>();
  const startsBuild = createBuildTest(workspace, scope);

  const skipped: string[] = [];
  for (const name of targets.packagesIn(scope.environment).keys()) {
    if (!(await startsBuild(workspace.project(name)))) continue;
    // A package that cannot be placed is left for apply, which says why.
    const placed = await attemptAsync(async () => {
      const target = await targets.target(name, scope);
      return { store: target.inventories, choice: target.inventory() };
    });
    if (placed instanceof DiagnosticError) continue;
    const { store, choice } = placed;
    const inventory = (await store.load(choice.namespace)).at(pathOf(choice));
    const applied = inventory?.commit?.id;
    if (!inventory || applied === undefined || inventory.isUnfinished) continue;
    const projects = await remember(affected, applied, () => request.affectedSince(applied));
    if (!projects || projects.has(name)) continue;

    const written = await store.edit(inventory, (current) =>
      current?.commit?.id === applied && !current.isUnfinished && !current.lock
        ? { commit }
        : undefined,
    );
    if (written?.commit?.id === commit.id && !written.isUnfinished && !written.lock)
      skipped.push(name);
  }
  return skipped;
}

/** An apply starts the package's own builds, and those of the packages that go before it. */
function createBuildTest(
  workspace: Workspace,
  scope: Scope,
): (project: Project) => Promise<boolean> {
  const known = new Map<Project, Promise<boolean>>();
  const startsBuild = (project: Project): Promise<boolean> =>
    remember(known, project, async () => {
      const builds = await attemptAsync(() => workspace.buildsFor(project, scope));
      if (builds instanceof DiagnosticError) return false;
      if (builds.length > 0) return true;
      return (await mapAsync(workspace.dependenciesOf(project), startsBuild)).includes(true);
    });
  return startsBuild;
}
