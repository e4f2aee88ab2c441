import { ANNOTATIONS } from '../package/annotations.ts';
import type { Kptfile } from '../package/kptfile.ts';
import { isInThisRepository } from '../package/local-upstream.ts';
import { groupBy, remember } from '../support/collections.ts';
import { attemptOr } from '../support/diagnostic.ts';
import { isCommitId, pathInRepository } from '../upstream/git/refs.ts';
import type { Git } from '../upstream/git/run.ts';
import { hasUncommittedEdits, snapshot } from '../upstream/git/snapshot.ts';
import { findTree } from '../upstream/git/tree.ts';
import type { GraphAnalysis } from '../workspace/graph/analysis.ts';

/** A folder of this repository that the change edits, and that is other packages' upstream. */
export interface ChangedBlueprint {
  /** From the top of the repository. */
  readonly path: string;
  readonly isDeleted: boolean;
  /** The packages that have not pulled it as it is now, each with the ref that it follows. */
  readonly copies: readonly { readonly directory: string; readonly ref: string }[];
}

/** `git` runs at the top of the checkout. */
export async function findCopiesLeftBehind(
  git: Git,
  baseCommit: string,
  { sources, directories }: GraphAnalysis,
): Promise<ChangedBlueprint[]> {
  const copies = directories.flatMap((directory) => {
    const kptfile = attemptOr(undefined, () => sources.kptfile(directory));
    if (!kptfile?.upstream) return [];
    const { upstream } = kptfile;
    return isInThisRepository(sources.root, directory, upstream)
      ? { directory, kptfile, ref: upstream.ref, path: pathInRepository(upstream.directory) }
      : [];
  });

  const blueprints: ChangedBlueprint[] = [];
  for (const [path, users] of groupBy(copies, (copy) => copy.path)) {
    const trees = new Map<string, Promise<string | undefined>>();
    const treeAt = (commit: string): Promise<string | undefined> =>
      remember(trees, commit, () => findTree(git, commit, path));
    const tree = await ((await hasUncommittedEdits(git, path))
      ? snapshot(git, path)
      : treeAt('HEAD'));
    if (tree === (await treeAt(baseCommit))) continue;

    const hasPulled = async ({ upstreamLock, annotations }: Kptfile): Promise<boolean> => {
      const commit = upstreamLock?.commit ?? '';
      if (tree === undefined || !isCommitId(commit)) return false;
      const recorded = [commit, annotations[ANNOTATIONS.upstreamTree]];
      return recorded.includes(tree) || (await treeAt(commit)) === tree;
    };
    const behind = [];
    for (const { directory, ref, kptfile } of users)
      if (!(await hasPulled(kptfile))) behind.push({ directory, ref });
    if (behind.length > 0) blueprints.push({ path, isDeleted: tree === undefined, copies: behind });
  }
  return blueprints;
}
