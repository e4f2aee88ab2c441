import { createConnector } from '../cluster/connect.ts';
import { lastSeenInventory } from '../deploy/unit.ts';
import type { Scope } from '../package/scope.ts';
import { mapAsync, remember } from '../support/collections.ts';
import { DiagnosticError, attemptAsync } from '../support/diagnostic.ts';
import type { Project } from '../workspace/project.ts';
import { type ClusterOptions, Units } from '../workspace/units.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface UnchangedRequest extends ClusterOptions {
  readonly workspace: Workspace;
  readonly scope: Scope;
  /** The projects that the changes since a commit affect, or undefined if that cannot be told. */
  readonly affectedSince: (commit: string) => Promise<ReadonlySet<string> | undefined>;
  readonly notify: (text: string) => void;
}

/**
 * Names the packages whose artifacts would be made again although the cluster already has them:
 * their last apply succeeded, and no change since that commit affects them. Other packages cost
 * little to apply again, which also undoes drift.
 *
 * Their inventories get this checkout's commit, as after an apply that changes nothing. Otherwise
 * a late run of a commit in between would not count as older.
 */
export async function skipUnchangedPackages(request: UnchangedRequest): Promise<string[]> {
  const { workspace, scope, notify } = request;
  const units = new Units(workspace, {
    target: 'apply',
    connect: createConnector(notify),
    optionsOf: () => request,
  });
  const commit = units.checkout.commit();
  if (!commit) return [];

  const affected = new Map<string, ReturnType<UnchangedRequest['affectedSince']>>();
  const needsArtifact = createArtifactTest(workspace, scope);

  const skipped: string[] = [];
  for (const name of units.packagesIn(scope.environment).keys()) {
    if (!(await needsArtifact(workspace.project(name)))) continue;
    // A package that cannot be placed is left for apply, which says why.
    const unit = await attemptAsync(() => units.unit(name, scope));
    if (unit instanceof DiagnosticError) continue;
    const inventory = await lastSeenInventory(unit);
    const applied = inventory?.commit?.id;
    if (!inventory || applied === undefined || inventory.isUnfinished) continue;
    const projects = await remember(affected, applied, () => request.affectedSince(applied));
    if (!projects || projects.has(name)) continue;

    const written = await unit.inventories.edit(inventory, (current) =>
      current?.commit?.id === applied && !current.isUnfinished && !current.lock
        ? { commit }
        : undefined,
    );
    if (written?.commit?.id === commit.id && !written.isUnfinished && !written.lock)
      skipped.push(name);
  }
  return skipped;
}

/** An apply makes the package's own artifacts, and those of the packages that go before it. */
function createArtifactTest(
  workspace: Workspace,
  scope: Scope,
): (project: Project) => Promise<boolean> {
  const known = new Map<Project, Promise<boolean>>();
  const needsArtifact = (project: Project): Promise<boolean> =>
    remember(known, project, async () => {
      const artifacts = await attemptAsync(() => workspace.artifactsFor(project, scope));
      if (artifacts instanceof DiagnosticError) return false;
      if (artifacts.length > 0) return true;
      return (await mapAsync(workspace.dependenciesOf(project), needsArtifact)).includes(true);
    });
  return needsArtifact;
}
