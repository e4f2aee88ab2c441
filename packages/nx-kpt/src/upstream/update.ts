import { posix } from 'node:path';
import { KPTFILE, type Kptfile, type Upstream, type UpstreamLock } from '../package/kptfile.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { didYouMean } from '../support/words.ts';
import { stringAt } from '../yaml/value.ts';
import { type File, type Files, isContent, textFile, textOf } from './files.ts';
import { requireNoLfsManifests, withoutLfsFiles } from './lfs.ts';
import { baseLockOf, failCommitMissing, findLocked } from './locked-version.ts';
import { mergePackage } from './merge/package.ts';
import type { Conflict, Merge, Side } from './merge/sides.ts';
import { isLocked } from './state.ts';
import { STRATEGIES, type Strategy, overwritesEdits } from './strategies.ts';
import { uncommittedAmong } from './uncommitted.ts';
import { writeUpstreamLock } from './upstream-lock.ts';
import { type Upstreams, type Version, isSnapshot } from './upstreams.ts';
import { describeUnpulledEdits, missingFiles } from './worktree.ts';

export interface UpdateOptions {
  readonly ref?: string;
  /** Resolve the ref again, even if it is locked. */
  readonly update?: boolean;
  readonly strategy?: string;
  readonly prefer?: Side;
}

/** The planned result of pulling one package. */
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

/** Works out in memory what a package's files become. */
export async function updatePackage(
  upstreams: Upstreams,
  kptfile: Kptfile,
  files: Files,
  options: UpdateOptions,
): Promise<Update> {
  const { git } = upstreams;
  const directory = posix.dirname(kptfile.file);
  const upstream = requestedUpstream(kptfile, options);
  const strategy = strategyOf(kptfile, upstream);
  const staysLocked = isLocked(kptfile) && options.ref === undefined && !options.update;

  const from = await baseLockOf(git, kptfile, files);
  const latest = staysLocked
    ? ((await findLocked(upstreams, kptfile, kptfile.upstreamLock)) ?? failCommitMissing(kptfile))
    : await upstreams.resolve(directory, upstream);
  const previous = await findLocked(upstreams, kptfile, from);
  const version = previous && isUnchangedBlueprint(previous, latest) ? previous : latest;
  const [base = new Map<string, File>(), { files: theirs, skipped }] = await Promise.all([
    previous && upstreams.read(previous, upstream).then((tree) => tree.files),
    upstreams.read(version, upstream),
  ]);

  requireNoLfsManifests(skipped);
  const missing = await missingFiles(git, directory, { base, local: files });
  const isPresent = missing.size === 0 && [...files.keys(), ...base.keys()].some(isContent);
  const rules = from && isPresent ? strategy : 'resource-merge';
  const needsBase = isPresent && strategy !== 'force-delete-replace' && !options.prefer;
  if (from && !previous && needsBase) failCommitMissing(kptfile);

  const local = new Map([...missing, ...files]);
  const merge: Merge = {
    directory,
    winner: options.prefer ?? 'local',
    ignoresSetterValues: upstream.repo === '.',
    conflicts: [],
    notes: [],
  };
  const merged = new Map(
    await mergePackage(
      { base: withoutLfsFiles(base, skipped), local, upstream: theirs },
      rules,
      merge,
    ),
  );
  const keepsValues = !overwritesEdits(rules) && merge.winner === 'local';
  const uncommitted =
    from || !keepsValues
      ? await uncommittedAmong(git, directory, { base, local, merged }, keepsValues)
      : [];

  const to = (staysLocked && kptfile.upstreamLock) || lockOf(upstream, version);
  if (!staysLocked || options.strategy !== undefined) {
    const tree = version.repository.isLocal || upstream.repo === '.' ? version.tree : undefined;
    const own = merged.get(KPTFILE);
    const text = writeUpstreamLock(textOf(own) ?? '', kptfile.file, { upstream, lock: to, tree });
    merged.set(KPTFILE, textFile(text, own?.mode));
  }
  return {
    directory,
    from,
    to,
    version,
    restored: staysLocked && !isPresent,
    files: merged,
    // A first fetch has no conflicts: the files that are already here are the package's own values.
    conflicts: from ? merge.conflicts : [],
    uncommitted,
    notes: [
      ...skipped.map(({ kind, path }) => `Skipped the ${kind} ${path}.`),
      ...merge.notes,
      ...(from ? [] : keptFiles(merge)),
      ...(staysLocked ? [] : await describeUnpulledEdits(latest, upstream)),
    ],
  };
}

/** Whether a blueprint in this repository has a new commit but the same content, so the lock can stay. */
function isUnchangedBlueprint(previous: Version, latest: Version): boolean {
  const isSame = latest.tree === previous.tree && latest.ref === previous.ref;
  return isSame && latest.repository.isLocal && !isSnapshot(previous);
}

export function requestedUpstream(kptfile: Kptfile, { ref, strategy }: UpdateOptions): Upstream {
  const upstream = kptfile.upstream as Upstream;
  const type = stringAt(kptfile.data, 'upstream', 'type') ?? 'git';
  if (type !== 'git') {
    throw new DiagnosticError(
      'upstream-type-unsupported',
      `an upstream of type "${type}" cannot be pulled.`,
      { at: kptfile.locate('upstream', 'type'), remedy: 'Set "type: git".' },
    );
  }
  // kpt cannot update a package that names no strategy.
  const updateStrategy = strategy ?? (upstream.updateStrategy || 'resource-merge');
  return { ...upstream, ref: ref ?? upstream.ref, updateStrategy };
}

function lockOf({ repo, directory }: Upstream, { ref, commit }: Version): UpstreamLock {
  return { repo, directory, ref, commit };
}

function strategyOf(kptfile: Kptfile, { updateStrategy = '' }: Upstream): Strategy {
  const strategy = STRATEGIES.find((known) => known === updateStrategy);
  if (strategy) return strategy;
  throw new DiagnosticError(
    'upstream-strategy-unknown',
    `there is no update strategy "${updateStrategy}".`,
    {
      at: kptfile.locate('upstream', 'updateStrategy'),
      remedy: `${didYouMean(updateStrategy, STRATEGIES)}The strategies are ${STRATEGIES.join(', ')}.`,
    },
  );
}

function keptFiles({ conflicts, winner }: Merge): string[] {
  const files = new Set(conflicts.map((conflict) => conflict.locate().file));
  const kept = winner === 'local' ? 'the local' : "upstream's";
  return [...files].map(
    (file) => `${file} was already here, and has ${kept} values where they differ.`,
  );
}
