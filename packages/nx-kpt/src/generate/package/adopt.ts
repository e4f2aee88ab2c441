import { posix } from 'node:path';
import { appendLines } from '../../migrate/files.ts';
import { KPTFILE } from '../../package/kptfile.ts';
import { KRMIGNORE, krmignoreLineFor } from '../../package/krmignore.ts';
import { isKustomizationFile } from '../../package/resources.ts';
import { groupBy } from '../../support/collections.ts';
import { attemptOr } from '../../support/diagnostic.ts';
import { markedFields, namesIn, recoverValues } from '../../values/markers.ts';
import { isOverlayName } from '../../values/overlay.ts';
import { readYaml } from '../../yaml/read.ts';
import { textAt } from '../../yaml/trivia.ts';
import { isCollection, valueAt } from '../../yaml/value.ts';
import { writeInline } from '../../yaml/write.ts';
import type { FileTree } from '../file-tree.ts';
import { SETTERS_FILE, kptfileText, packageFiles } from './parts.ts';
import type { Place } from './place.ts';

/** Makes a package of a folder of manifests, without changing what they render to. */
export function adopt(tree: FileTree, place: Place): void {
  const { sources, folder } = place;
  const { manifests } = sources.listing(folder);
  const settersFile = posix.join(folder, SETTERS_FILE);
  const texts = tree.has(settersFile)
    ? {
        [KPTFILE]: kptfileText(
          place,
          sources.resourcesIn([settersFile]).some(({ object }) => object.kind === 'ConfigMap'),
        ),
      }
    : packageFiles(place, markedValues(place, manifests));
  for (const [path, text] of Object.entries(texts)) tree.write(posix.join(folder, path), text);

  const others = manifests.filter((file) => isOtherData(place, file));
  const lines = others.map((file) => krmignoreLineFor(posix.relative(folder, file)));
  appendLines(
    tree,
    posix.join(folder, KRMIGNORE),
    lines.map((line) => (line.includes('/') ? line : `/${line}`)),
  );
}

/** The values that marked fields hold now. A setter whose fields disagree gets none. */
function markedValues({ sources }: Place, manifests: readonly string[]): Record<string, string> {
  const fields = sources.resourcesIn(manifests).flatMap(({ object }) => markedFields(object));
  const shown = fields.flatMap(({ parent, key, pattern }) => {
    const text = isCollection(valueAt(parent, key))
      ? writeInline(parent, key)
      : (textAt(parent, key) ?? '');
    const values = recoverValues(pattern, text);
    return namesIn(pattern).map((name) => [name, values.get(name)] as const);
  });
  return Object.fromEntries(
    [...groupBy(shown, ([name]) => name)].flatMap(([name, seen]) => {
      const [value, other] = new Set(seen.flatMap(([, each]) => each ?? []));
      return value === undefined || other !== undefined ? [] : [[name, value]];
    }),
  );
}

/** Whether a file holds nothing like a resource. Ignoring any other would silently drop objects. */
function isOtherData({ sources }: Place, file: string): boolean {
  if (isKustomizationFile(file) || isOverlayName(file)) return false;
  const documents = attemptOr([], () => readYaml(sources.text(file), file));
  return (
    documents.length > 0 &&
    documents.every(
      ({ value }) =>
        valueAt(value, 'kind') === undefined && valueAt(value, 'metadata') === undefined,
    )
  );
}
