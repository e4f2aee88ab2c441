import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import pLimit from 'p-limit';
import { onExit } from 'signal-exit';
import type { InventoryOwner } from '../../deploy/inventory/inventory.ts';
import type { Resource } from '../../kubernetes/object.ts';
import { findCheckout } from '../../package/checkout.ts';
import { lazy, remember } from '../../support/collections.ts';
import { DiagnosticError, attemptAsync } from '../../support/diagnostic.ts';
import { Git } from '../../upstream/git/run.ts';
import { analyzeFiles, openFromFiles } from '../open.ts';
import type { Workspace } from '../workspace.ts';
import { copyCommit, initRepository } from './copies.ts';
import { findPendingPulls, runPulls } from './pending-pulls.ts';

/** Renders packages as they were at earlier commits of HEAD, in copies that last until the process ends. */
export class EarlierRenders {
  readonly #workspace: Workspace;
  readonly #copies = new Map<string, Promise<string>>();
  /** A pull writes to a copy, so each render has the copies to itself. */
  readonly #inTurn = pLimit(1);

  readonly #scratch = lazy(() => {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'nx-kpt-')));
    onExit(() => rmSync(folder, { recursive: true, force: true }));
    return folder;
  });

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** What the package in `folder`, or else that of the owner's name, declared. Nothing if it did not render. */
  async resourcesAt(
    commit: string,
    owner: InventoryOwner,
    folder: string | undefined,
  ): Promise<readonly Resource[]> {
    const resources = await this.#inTurn(() =>
      attemptAsync(() => this.#render(commit, owner, folder)),
    );
    return resources instanceof DiagnosticError ? [] : resources;
  }

  async #render(
    commit: string,
    owner: InventoryOwner,
    recorded: string | undefined,
  ): Promise<readonly Resource[]> {
    const root = await remember(this.#copies, commit, () => this.#copy(commit));
    if (!existsSync(join(root, 'nx.json'))) return [];
    let analysis = analyzeFiles(root);
    const folder =
      recorded !== undefined && analysis.isProject(recorded)
        ? recorded
        : analysis.folderOf(owner.project);
    if (folder === undefined) return [];
    // The copy lacks the .env files that git ignores.
    const variables = this.#workspace.variablesOf({ root: folder }, 'render', owner);

    const pending = await findPendingPulls(analysis, [folder]);
    if (pending.size > 0) {
      await runPulls(await openFromFiles(analysis, { variables, runtimeValues: 'skip' }), pending);
      analysis = analyzeFiles(root);
    }
    const project = await analysis.project(folder);
    const scope = { environment: owner.environment, instance: owner.instance };
    const render = async (runtimeValues?: 'skip'): Promise<Resource[]> => {
      const workspace = await openFromFiles(analysis, {
        variables,
        runtimeValues,
        projects: [project],
      });
      workspace.check(project, scope);
      return workspace.output(project, scope);
    };
    // The copy has no artifacts. Names seldom depend on those.
    const exact = await attemptAsync(render);
    return exact instanceof DiagnosticError ? render('skip') : exact;
  }

  /** Gives the workspace's root in the copy. */
  async #copy(commit: string): Promise<string> {
    const { root } = this.#workspace;
    const git = new Git(findCheckout(root)?.root ?? root);
    const copy = join(this.#scratch(), commit);
    await copyCommit(git, commit, copy);
    await initRepository(git, commit, copy);
    return join(copy, relative(git.folder, root));
  }
}
