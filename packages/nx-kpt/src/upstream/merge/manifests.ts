import { posix } from 'node:path';
import pLimit from 'p-limit';
import { groupBy, lazy, mapAsync } from '../../support/collections.ts';
import { type Files, isEncrypted, isSameFile, pathsOf, textOf } from '../files.ts';
import { describeDocument, fieldConflict, settersOfSecrets } from './conflicts.ts';
import {
  type Document,
  type Manifest,
  addedComments,
  isEditedDocument,
  isSettersFile,
  parseManifest,
} from './documents.ts';
import { mergeFields } from './fields.ts';
import { matchDocuments } from './identities.ts';
import { type MergedDocument, writeManifest } from './layout.ts';
import { type Match, arrange } from './pairing.ts';
import { type Merge, type Sides, allSides, changedSide, mapSides } from './sides.ts';

const MAX_GIT_PROCESSES = 8;

/**
 * Merges the YAML and JSON files that either side changed, as one set of resources. It gives the
 * new text of each file that it could read, or `undefined` for one that is gone.
 */
export async function mergeManifests(
  files: Sides<Files>,
  merge: Merge,
): Promise<Map<string, string | undefined>> {
  const manifests = readChanged(files);
  const matches = matchDocuments(documentsOf([...manifests.values()]));
  const byFile = groupBy(
    matches.filter((match) => survives(match, merge)),
    (match) =>
      match[changedSide(mapSides(match, (side) => side?.file)) ?? 'local']?.file ??
      match.local?.file,
  );
  const secretSetters = lazy(() =>
    settersOfSecrets([...files.local.values()].flatMap((file) => textOf(file) ?? [])),
  );

  const mergeDocument = async (match: Match<Document>): Promise<MergedDocument> => {
    const { base, local, upstream } = match;
    const comments = addedComments(base?.source ?? '', local?.source ?? '');
    if (!local || !upstream) {
      const source = (local ?? upstream) as Document;
      return { source, value: source.value, comments };
    }
    const values = mapSides(match, (document) => document?.value);
    const { value, conflicts } = await mergeFields(values, merge.winner);
    const text = manifests.get(local.file)?.local?.text ?? '';
    const at = { directory: merge.directory, document: local, text };
    merge.conflicts.push(...conflicts.map((found) => fieldConflict(found, at, secretSetters())));
    return { source: local, value, comments };
  };

  // One document at a time, so that conflicts are reported in the order of the files.
  const merged = new Map<string, MergedDocument[]>();
  for (const [file, versions] of manifests) {
    const arranged = arrange(byFile.get(file) ?? [], documentsOf([versions]));
    merged.set(file, await mapAsync(arranged, mergeDocument));
  }
  const texts = await pLimit(MAX_GIT_PROCESSES).map(manifests, async ([file, versions]) => {
    const path = posix.join(merge.directory, file);
    return [file, await writeManifest(path, versions, merged.get(file) ?? [])] as const;
  });
  return new Map(texts);
}

function readChanged(files: Sides<Files>): Map<string, Sides<Manifest | undefined>> {
  const manifests = new Map<string, Sides<Manifest | undefined>>();
  for (const path of pathsOf(...allSides(files))) {
    const versions = mapSides(files, (side) => side.get(path));
    if (allSides(versions).every((version) => isSameFile(version, versions.base))) continue;
    if (allSides(versions).some(isEncrypted)) continue;
    const parsed = mapSides(versions, (version) => parseManifest(textOf(version), path));
    const read = allSides(parsed).filter((manifest) => manifest !== undefined);
    const isReadable = read.length === allSides(versions).filter(Boolean).length;
    if (isReadable && read.some(({ documents }) => documents.length > 0))
      manifests.set(path, parsed);
  }
  return manifests;
}

function documentsOf(manifests: readonly Sides<Manifest | undefined>[]): Sides<Document[]> {
  const of = (side: keyof Sides<unknown>): Document[] =>
    manifests.flatMap((versions) => versions[side]?.documents ?? []);
  return { base: of('base'), local: of('local'), upstream: of('upstream') };
}

/** As in kpt, a local deletion wins, and a local edit wins over upstream's deletion. */
function survives({ base, local, upstream }: Match<Document>, merge: Merge): boolean {
  if (!base || (local && upstream)) return true;
  const kept = local ?? upstream;
  const exceptValues = merge.ignoresSetterValues && !isSettersFile(base.file);
  if (!kept || !isEditedDocument(base, kept, { exceptValues })) return false;
  const subject = `${describeDocument(kept)} in ${posix.join(merge.directory, kept.file)}`;
  merge.notes.push(local ? keptNote(subject) : stillDeletedNote(subject));
  return kept === local;
}

export function keptNote(subject: string): string {
  return `Upstream removed ${subject}. It has local edits, so it stays.`;
}

export function stillDeletedNote(subject: string): string {
  return `Upstream changed ${subject}. It was deleted here, and stays deleted.`;
}
