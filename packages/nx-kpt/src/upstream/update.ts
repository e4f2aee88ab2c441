import { posix } from 'node:path';
import { ANNOTATIONS } from '../package/annotations.ts';
import { KPTFILE, type Kptfile, type Upstream, type UpstreamLock } from '../package/kptfile.ts';
import { isSameRepo } from '../package/local-upstream.ts';
import { Problem } from '../support/problem.ts';
import { didYouMean } from '../support/words.ts';
import { stringAt } from '../yaml/value.ts';
import { type Files, filterFiles, textFile, textOf } from './files.ts';
import { writeLock } from './lock.ts';
import { mergePackage } from './merge/package.ts';
import type { Conflict, Merge, Side } from './merge/sides.ts';
import { hasContent, isLocked, readStamp } from './state.ts';
import { STRATEGIES, type Strategy } from './strategies.ts';
import { type Upstreams, type Version, isSnapshot } from './upstreams.ts';
import { ignoresAny, uncommittedAmong, unseenEdits } from './worktree.ts';

export interface UpdateOptions {
  readonly ref?: string;
  /** Look the ref up again, though it is locked. */
  readonly update?: boolean;
  readonly strategy?: string;
  readonly prefer?: Side;
}

/** What pulling one package comes to. */
export interface Update {
  readonly directory: string;
  readonly from?: UpstreamLock;
  readonly to: UpstreamLock;
  readonly version: Version;
  /** Its content was missing, and comes from the locked commit. */
  readonly restored: boolean;
  readonly files: Files;
  readonly conflicts: readonly Conflict[];
  readonly uncommitted: readonly string[];
  readonly notes: readonly string[];
}

/** A copy with these would share its blueprint's project name, or its inventory in the cluster. */
const NEVER_FETCHED = ['project.json', 'resourcegroup.yaml'];

/** Works out in memory what a package's files become. */
export async function updatePackage(
  upstreams: Upstreams,
  kptfile: Kptfile,
  files: Files,
  options: UpdateOptions,
): Promise<Update> {
  const directory = posix.dirname(kptfile.file);
  const upstream = requestedUpstream(kptfile, options);
  const isPresent = hasContent(files.keys());
  const from = await originOf(upstreams.root, kptfile, files);
  const staysLocked = isLocked(kptfile) && options.ref === undefined && !options.update;

  const read = async (version: Version | undefined): Promise<[Files, string[]]> => {
    if (!version) return [new Map(), []];
    const tree = await upstreams.read(version, upstream);
    const left = NEVER_FETCHED.filter((path) => tree.files.has(path));
    const notes = [
      ...tree.skipped.map(({ kind, path }) => `Skipped the ${kind} ${path}.`),
      ...left.map((path) => `Skipped ${path}, as each package has its own.`),
    ];
    return [filterFiles(tree.files, (path) => !left.includes(path)), notes];
  };
  const latest = staysLocked
    ? ((await findLocked(upstreams, kptfile, kptfile.upstreamLock)) ?? failLost(kptfile))
    : await upstreams.resolve(directory, upstream);
  const previous = await findLocked(upstreams, kptfile, from);
  const strategy = strategyOf(kptfile, upstream);
  const needsBase = isPresent && strategy !== 'force-delete-replace' && !options.prefer;
  if (from && !previous && needsBase) failLost(kptfile);

  // Every commit of this repository moves its branch, and few of them touch the blueprint.
  const isUnmoved =
    latest.repository.isLocal &&
    latest.tree === previous?.tree &&
    latest.ref === previous.ref &&
    !isSnapshot(previous);
  const version = isUnmoved ? previous : latest;
  const [[base], [theirs, skipped]] = await Promise.all([read(previous), read(version)]);
  const local = isPresent ? files : new Map([...base, ...files]);

  const merge: Merge = { directory, winner: options.prefer ?? 'local', conflicts: [], notes: [] };
  const rules = from && isPresent ? strategy : 'resource-merge';
  const merged = new Map(mergePackage({ base, local, upstream: theirs }, rules, merge));
  const uncommitted =
    from || options.prefer === 'upstream'
      ? await uncommittedAmong(upstreams.root, directory, { base, local, merged })
      : [];

  const to = (staysLocked && kptfile.upstreamLock) || lockOf(upstream, version);
  const tree = version.repository.isLocal ? version.tree : undefined;
  const own = merged.get(KPTFILE);
  const text = textOf(own) ?? '';
  const keepsLock = staysLocked && options.strategy === undefined;
  merged.set(
    KPTFILE,
    textFile(
      keepsLock ? text : writeLock(text, kptfile.file, { upstream, lock: to, tree }),
      own?.mode,
    ),
  );
  const unseen = staysLocked ? [] : await unseenEdits(latest, upstream);
  return {
    directory,
    from,
    to,
    version,
    restored: staysLocked && !isPresent,
    files: merged,
    // In a first fetch, what is already here are the values that the instance starts with.
    conflicts: from ? merge.conflicts : [],
    uncommitted,
    notes: [...skipped, ...merge.notes, ...(from ? [] : keptFiles(merge)), ...unseen],
  };
}

export function requestedUpstream(kptfile: Kptfile, { ref, strategy }: UpdateOptions): Upstream {
  const upstream = kptfile.upstream as Upstream;
  const type = stringAt(kptfile.data, 'upstream', 'type') ?? 'git';
  if (type !== 'git') {
    throw new Problem(`an upstream of type "${type}" cannot be pulled.`, {
      at: kptfile.locate('upstream', 'type'),
      remedy: 'Set "type: git".',
    });
  }
  // kpt cannot update a package that names no strategy.
  const updateStrategy = strategy ?? (upstream.updateStrategy || 'resource-merge');
  return { ...upstream, ref: ref ?? upstream.ref, updateStrategy };
}

/** The version in a lock. A repository that moved took its commits along, so the new one is asked first. */
export async function findLocked(
  upstreams: Upstreams,
  { file, upstream, upstreamLock, annotations }: Kptfile,
  lock: UpstreamLock | undefined,
): Promise<Version | undefined> {
  if (!lock || !upstream) return undefined;
  const tree =
    lock.commit === upstreamLock?.commit ? annotations[ANNOTATIONS.upstreamTree] : undefined;
  const find = (repo: string): Promise<Version | undefined> =>
    upstreams.locked(posix.dirname(file), { ...lock, repo }, tree);
  const found = await find(upstream.repo);
  return found || isSameRepo(upstream.repo, lock.repo) ? found : find(lock.repo);
}

function lockOf({ repo, directory }: Upstream, { ref, commit }: Version): UpstreamLock {
  return { repo, directory, ref, commit };
}

/** The lock that the files on disk came from. */
async function originOf(
  root: string,
  kptfile: Kptfile,
  files: Files,
): Promise<UpstreamLock | undefined> {
  const directory = posix.dirname(kptfile.file);
  const stamp = kptfile.upstreamLock && hasContent(files.keys()) && readStamp(root, directory);
  return stamp && (await ignoresAny(root, directory, files)) ? stamp.lock : kptfile.upstreamLock;
}

function strategyOf(kptfile: Kptfile, { updateStrategy = '' }: Upstream): Strategy {
  const strategy = STRATEGIES.find((known) => known === updateStrategy);
  if (strategy) return strategy;
  throw new Problem(`there is no update strategy "${updateStrategy}".`, {
    at: kptfile.locate('upstream', 'updateStrategy'),
    remedy: `${didYouMean(updateStrategy, STRATEGIES)}The strategies are ${STRATEGIES.join(', ')}.`,
  });
}

function keptFiles({ conflicts, winner }: Merge): string[] {
  const files = new Set(conflicts.map((conflict) => conflict.locate().file));
  const kept = winner === 'local' ? 'the local' : "upstream's";
  return [...files].map(
    (file) => `${file} was already here, and has ${kept} values where they differ.`,
  );
}

function failLost(kptfile: Kptfile): never {
  throw new Problem(
    `the locked commit ${kptfile.upstreamLock?.commit ?? ''} is not in the repository.`,
    {
      at: kptfile.locate('upstreamLock', 'git', 'commit'),
      remedy:
        'In a shallow clone, run: git fetch --unshallow\n' +
        'If history was rewritten, pull with --update and --prefer=local or --prefer=upstream, which merges without it.',
    },
  );
}
