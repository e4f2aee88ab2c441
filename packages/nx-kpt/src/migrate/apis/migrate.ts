import { groupOf } from '../../kubernetes/object.ts';
import { isManifestName } from '../../package/listing.ts';
import { isWithin } from '../../support/paths.ts';
import type { Files } from '../files.ts';
import { reportEntry } from '../report.ts';
import { Drafts } from './drafts.ts';
import { convertFieldReferences } from './kustomize/field-references.ts';
import { Kustomizations } from './kustomize/kustomizations.ts';
import { convertLayer, layersOver } from './kustomize/layers.ts';
import { inheritPruningFlag } from './kustomize/pruning.ts';
import { convertMentions } from './mentions.ts';
import type { Migration } from './migration.ts';
import { convertObject, objectReader } from './objects.ts';
import { type MigrationReport, type PendingEntry, pendingEntry } from './report.ts';
import { isHelmTemplate, listUnread } from './unread.ts';

/**
 * Converts the objects in a folder whose API versions Kubernetes removes, as far as `minorVersion`
 * serves their replacements. Kustomize patches and references to them are converted too, anywhere
 * in the workspace.
 */
export function migrateApis(files: Files, folder: string, minorVersion: number): MigrationReport {
  const writable = new Set([...files.list('.').files, ...files.list(folder).files]);
  const sources = new Set(
    [...writable].filter((file) => isWithin(file, folder) && !isHelmTemplate(file, files)),
  );
  const drafts = new Drafts(files);
  const leftAlone: PendingEntry[] = [];
  const toCheck: PendingEntry[] = [];
  const migration: Migration = {
    drafts,
    minorVersion,
    isInFolder: (file) => sources.has(file),
    leave: (part, path, reason) => leftAlone.push(pendingEntry(part, path, reason)),
    note: (part, path, text) => toCheck.push(pendingEntry(part, path, text)),
  };

  const objectsIn = objectReader(drafts);
  const kustomize = new Kustomizations([...writable], files, drafts);
  const layers = layersOver(kustomize, objectsIn, migration);
  const layerFiles = new Set(layers.flatMap((layer) => layer.files));
  const inFolder = [...sources]
    .filter((file) => kustomize.isResource(file) || (isManifestName(file) && !layerFiles.has(file)))
    .flatMap(objectsIn);

  for (const layer of layers) inheritPruningFlag(layer, kustomize, migration);
  for (const object of inFolder) {
    convertObject(object, migration, {
      isResource: kustomize.isResource(object.file),
      selectorIsSupplied: kustomize.suppliesSelector(object.file),
    });
  }
  for (const object of inFolder) {
    if (groupOf(object.apiVersion) !== 'fn.kpt.dev') convertMentions(object, migration);
    else convertFieldReferences(object, folder, { objects: inFolder, isComplete: true }, migration);
  }
  for (const layer of layers) convertLayer(layer, kustomize, migration);

  const failures = drafts.save((file) => writable.has(file));
  const unsaved = new Set(failures.map(({ at }) => at?.file));
  return {
    converted: inFolder.filter(({ upgrade, file }) => upgrade && !unsaved.has(file)).length,
    toCheck: toCheck.map((entry) => entry('toCheck', drafts)),
    leftAlone: [
      ...leftAlone.map((entry) => entry('leftAlone', drafts)),
      ...failures.map(({ at = { file: folder }, reason }) => reportEntry('leftAlone', at, reason)),
      ...listUnread(files, folder, (file) => sources.has(file) && drafts.isOpen(file)),
    ],
  };
}
