import { join, posix } from 'node:path';
import { type Kptfile, requireCurrent } from '../package/kptfile.ts';
import { requireFinishedPull, unfinishedPulls } from '../package/pull-journal.ts';
import { Sources } from '../package/sources.ts';
import { lazy } from '../support/collections.ts';
import type { Variables } from '../support/program.ts';
import { pathsBelow } from './files.ts';
import { Git } from './git/run.ts';
import type { PullContext } from './plan.ts';
import { type PullResult, combineResults } from './report.ts';
import { recordIgnoredContent, isCurrent, isFromOtherStore } from './state.ts';
import type { TransactionOptions } from './transaction.ts';

export interface PullOptions extends TransactionOptions {
  /** Only say what is newer upstream. */
  readonly check?: boolean;
}

/** Pulls the packages of one workspace. Most have nothing to pull, so the merge is loaded lazily. */
export class Puller {
  readonly #root: string;
  readonly #git: Git;
  readonly #isProject: PullContext['isProject'];
  readonly #context = lazy(async (): Promise<PullContext> => {
    const { Upstreams } = await import('./upstreams.ts');
    return { upstreams: new Upstreams(this.#git), isProject: this.#isProject };
  });

  constructor(root: string, isProject: PullContext['isProject'], variables: Variables) {
    this.#root = root;
    this.#git = new Git(root, variables);
    this.#isProject = isProject;
  }

  /** Makes a package match its upstream, and likewise the packages in it that are not projects. */
  async pull(directory: string, options: PullOptions): Promise<PullResult> {
    const completed = await this.#completeInterrupted(directory, options);
    const { lines, isOutdated } = await this.#pull(directory, options);
    return { lines: [...completed, ...lines], isOutdated };
  }

  async #completeInterrupted(directory: string, options: PullOptions): Promise<string[]> {
    const sources = new Sources(this.#root);
    // An update reads and writes the projects inside the package too.
    const { upstream } = sources.kptfile(directory);
    const tree = sources.tree(directory, (subpackage) => !upstream && this.#isProject(subpackage));
    const unfinished = tree.filter((member) => unfinishedPulls(this.#root, member).length > 0);
    const lines: string[] = [];
    for (const member of unfinished) {
      if (options.dryRun || options.check) requireFinishedPull(this.#root, member);
      const { completePulls } = await import('./journal.ts');
      lines.push(...(await completePulls(this.#root, member)));
    }
    return lines;
  }

  async #pull(directory: string, options: PullOptions): Promise<PullResult> {
    // Read afresh, since the pull of a package above may just have written here.
    const sources = new Sources(this.#root);
    const kptfile = sources.kptfile(directory);
    if (this.#isProject(directory)) requireCurrent(kptfile);
    const { ref, strategy, ...inherited } = options;
    const wantsUpdate = ref !== undefined || strategy !== undefined || options.update;

    const results: PullResult[] = [];
    if (isFromOtherStore(kptfile) && ref === undefined) {
      const lines = [`${directory} did not come from git, so it stays as it is.`];
      if (wantsUpdate || options.check) results.push({ lines, isOutdated: false });
    } else if (kptfile.upstream && options.check) {
      const { checkPackage } = await import('./check.ts');
      results.push(await checkPackage((await this.#context()).upstreams, kptfile));
    } else if (kptfile.upstream && (wantsUpdate || !(await this.#needsNoPull(kptfile)))) {
      const { pullPackage } = await import('./transaction.ts');
      return {
        lines: await pullPackage(await this.#context(), directory, options),
        isOutdated: false,
      };
    }
    for (const subpackage of sources.listing(directory).subpackages) {
      if (!this.#isProject(subpackage)) results.push(await this.#pull(subpackage, inherited));
    }
    return combineResults(results);
  }

  async #needsNoPull(kptfile: Kptfile): Promise<boolean> {
    const paths = [...pathsBelow(join(this.#root, posix.dirname(kptfile.file)))];
    return (
      (await recordIgnoredContent(this.#git, kptfile, paths)) &&
      isCurrent(this.#root, kptfile, paths)
    );
  }
}
