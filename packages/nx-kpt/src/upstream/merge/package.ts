import { posix } from 'node:path';
import { matchesReference } from '../../package/function-config.ts';
import { KPTFILE, type Kptfile, stepsOf } from '../../package/kptfile.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { isWithin } from '../../support/paths.ts';
import {
  type Files,
  changesBetween,
  filterFiles,
  isWorkspaceFile,
  kptfileIn,
  packagesIn,
  pathsOf,
  subfolder,
  textFile,
  textOf,
} from '../files.ts';
import { type Strategy, overwritesEdits } from '../strategies.ts';
import { isEditedFile, isSettersFile, parseManifest } from './documents.ts';
import { isUnfetched, mergeKptfile } from './kptfile.ts';
import { keptNote } from './manifests.ts';
import { type Merge, type Sides, allSides, mapSides } from './sides.ts';
import { mergeFiles } from './tree.ts';

/** The files that a package has after an update. Its `upstream` and lock are left as they are. */
export async function mergePackage(
  files: Sides<Files>,
  strategy: Strategy,
  merge: Merge,
): Promise<Files> {
  const replaces = overwritesEdits(strategy);
  const unchanged = packagesIn(...allSides(files)).filter((folder) =>
    isLeftUnchanged(folder, files, replaces, merge),
  );
  const isShared = (path: string): boolean =>
    path !== KPTFILE && !unchanged.some((folder) => isWithin(path, folder));
  const shared = mapSides(files, (side) => filterFiles(side, isShared));

  const isOwn = ownFilesOf(files, merge);
  if (strategy === 'fast-forward')
    requireUnedited(editedFiles(shared, isOwn, merge.directory), merge);

  const isKept = (path: string): boolean =>
    isOwn(path) ||
    (strategy === 'copy-merge' && !shared.base.has(path) && !shared.upstream.has(path));
  if (strategy === 'copy-merge') {
    for (const file of editedFiles(shared, isKept, merge.directory)) {
      merge.notes.push(`copy-merge discards the local changes to ${file}.`);
    }
  }

  // With the local edits undone, the merge gives upstream's version of each file.
  const local = replaces
    ? new Map([...shared.base, ...filterFiles(shared.local, isKept)])
    : shared.local;
  const rules: Merge = replaces ? { ...merge, winner: 'upstream', conflicts: [] } : merge;
  return new Map([
    ...(await mergeFiles({ ...shared, local }, rules)),
    ...filterFiles(files.local, (path) => !isShared(path)),
    [KPTFILE, textFile(await mergeKptfile(files, rules), files.local.get(KPTFILE)?.mode)],
  ]);
}

/** Which files belong to this copy, so that replacing the package's content leaves them. */
function ownFilesOf(
  { base, local }: Sides<Files>,
  { directory }: Merge,
): (path: string) => boolean {
  // A nested package that upstream only points to gets its files from a pull of its own.
  const unfetched = packagesIn(base).filter((folder) => isUnfetched(kptfileIn(base, folder)));
  // Keep the workspace's own files, such as nx.json, when the package is at the workspace's root.
  const ownFolders = [
    ...packagesIn(local).filter((folder) => !base.has(`${folder}/${KPTFILE}`)),
    ...(directory === '.' ? ['.'] : []),
  ];
  const kptfile = kptfileIn(local, '.');
  const steps = kptfile ? stepsOf(kptfile) : [];
  const isConfig = (path: string): boolean =>
    steps.some(({ configPath, configRef }) =>
      configRef
        ? parseManifest(textOf(local.get(path)), path)?.documents.some(({ value }) =>
            matchesReference(configRef, value),
          )
        : configPath !== undefined && posix.normalize(configPath) === path,
    );
  const isAddition = (path: string): boolean =>
    isWorkspaceFile(path) || isConfig(path) || ownFolders.some((folder) => isWithin(path, folder));
  return (path) =>
    unfetched.some((folder) => isWithin(path, folder)) || (!base.has(path) && isAddition(path));
}

/** Whether a subpackage stays as it is here, whatever upstream did to it. */
function isLeftUnchanged(
  folder: string,
  files: Sides<Files>,
  replaces: boolean,
  merge: Merge,
): boolean {
  const { base, local, upstream } = mapSides(files, (side) => subfolder(side, folder));
  const name = posix.join(merge.directory, folder);
  if (base.size === 0) return upstream.size === 0;

  const [was, is, theirs] = [base, local, upstream].map((side) => kptfileIn(side, '.'));
  if (is?.upstream && hasMoved(was, is) && hasMoved(theirs, is)) {
    if (changesBetween(base, upstream).length === 0) return true;
    merge.notes.push(
      `${name} follows ${is.upstream.ref} here, so upstream's changes to it are left out.`,
    );
    return true;
  }
  if (replaces || !base.has(KPTFILE)) return false;
  if (local.size === 0) return true;
  if (upstream.size > 0) return false;
  if (isUnfetched(was)) {
    merge.notes.push(`Upstream removed ${name}. It has an upstream of its own, so it stays.`);
    return true;
  }
  const isEdited = [...local].some(([path, file]) =>
    isEditedFile(path, base.get(path), file, {
      exceptValues: merge.ignoresSetterValues && !isSettersFile(path),
    }),
  );
  if (isEdited) merge.notes.push(keptNote(name));
  return isEdited;
}

function hasMoved(base: Kptfile | undefined, local: Kptfile): boolean {
  const fields = ['repo', 'directory', 'ref'] as const;
  return (
    fields.some((field) => base?.upstream?.[field] !== local.upstream?.[field]) ||
    (base?.upstreamLock !== undefined && base.upstreamLock.commit !== local.upstreamLock?.commit)
  );
}

/** The files that were edited, added or deleted here, by path from the workspace's root. */
function editedFiles(
  { base, local }: Sides<Files>,
  isExempt: (path: string) => boolean,
  directory: string,
): string[] {
  return pathsOf(base, local)
    .filter((path) => !isExempt(path) && isEditedFile(path, base.get(path), local.get(path)))
    .map((path) => posix.join(directory, path));
}

function requireUnedited(edited: readonly string[], { directory }: Merge): void {
  if (edited.length === 0) return;
  const list = edited.map((file) => `\n  ${file}`).join('');
  throw new DiagnosticError(
    'pull-not-fast-forward',
    `fast-forward updates only a package with no local changes, and this one has some:${list}`,
    {
      at: { file: posix.join(directory, KPTFILE) },
      remedy: 'To keep them, run again with --strategy=resource-merge.',
    },
  );
}
