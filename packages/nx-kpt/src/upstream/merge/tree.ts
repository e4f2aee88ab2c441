import { posix } from 'node:path';
import { count } from '../../support/words.ts';
import { type File, type Files, isSameFile, pathsOf, textFile, textOf } from '../files.ts';
import { lineConflict } from './conflicts.ts';
import { isEditedFile } from './documents.ts';
import { mergeLines } from './lines.ts';
import { keptNote, mergeManifests, stillDeletedNote } from './manifests.ts';
import { ABSENT, type Merge, type Sides, allSides, changedSide, mapSides } from './sides.ts';

type Versions = Sides<File | undefined>;

/** Merges three versions of a folder: resources by identity, and other files as text. */
export function mergeFiles(files: Sides<Files>, merge: Merge): Map<string, File> {
  const manifests = mergeManifests(files, merge);
  const result = new Map<string, File>();
  for (const path of pathsOf(...allSides(files))) {
    const versions = mapSides(files, (side) => side.get(path));
    const text = manifests.get(path);
    const file = manifests.has(path)
      ? text !== undefined && textFile(text, modeOf(versions))
      : mergeFile(posix.join(merge.directory, path), versions, merge);
    if (file) result.set(path, file);
  }
  return result;
}

function mergeFile(file: string, versions: Versions, merge: Merge): File | undefined {
  const onlyChange = changedSide(versions, isSameFile);
  if (onlyChange) return versions[onlyChange];
  const { base, local, upstream } = versions;
  if (!local || !upstream) {
    if (!isEditedFile(file, base, local ?? upstream)) return undefined;
    merge.notes.push(local ? keptNote(file) : stillDeletedNote(file));
    return local;
  }

  const mode = modeOf(versions);
  if (allSides(versions).every((version) => !version || textOf(version) !== undefined)) {
    const texts = mapSides(versions, (version) => textOf(version) ?? '');
    const { text, conflicts } = mergeLines(texts, merge.winner);
    merge.conflicts.push(...conflicts.map((found) => lineConflict(found, file, texts)));
    return textFile(text, mode);
  }
  merge.conflicts.push({
    locate: () => ({ file }),
    subject: 'the whole file',
    values: mapSides(versions, describe),
  });
  return versions[merge.winner];
}

function modeOf(versions: Versions): File['mode'] {
  const modes = mapSides(versions, (version) => version?.mode);
  return modes[changedSide(modes) ?? 'local'] ?? modes.local ?? modes.upstream ?? 'plain';
}

function describe(file: File | undefined): string {
  if (!file) return ABSENT;
  return file.mode === 'link' ? '(a symbolic link)' : `(${count(file.content.length, 'byte')})`;
}
