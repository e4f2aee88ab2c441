import { parseAllDocuments } from 'yaml';
import { isWithin } from '../../../support/paths.ts';
import { migrateApis } from '../migrate.ts';

const inWords = (list) => list.map(({ file, line, message }) => `${file}:${line}: ${message}`);

/** Converts `folder` among files held in memory. */
export function migrate(before, { folder = '.', minorVersion = 34 } = {}) {
  const files = { ...before };
  const { converted, toCheck, leftAlone } = migrateApis(
    {
      list: (top) => ({ files: Object.keys(files).filter((it) => isWithin(it, top)), links: [] }),
      has: (file) => Object.hasOwn(files, file),
      read: (file) => files[file],
      write: (file, text) => (files[file] = text),
    },
    folder,
    minorVersion,
  );
  return { files, converted, toCheck: inWords(toCheck), leftAlone: inWords(leftAlone) };
}

/** Converts the objects in one text. */
export function migrateText(before, options?) {
  const { files, ...report } = migrate({ 'a.yaml': before }, options);
  const objects = parseAllDocuments(files['a.yaml'], { merge: true }).map((it) => it.toJS());
  return { ...report, text: files['a.yaml'], objects, object: objects[0], spec: objects[0]?.spec };
}
