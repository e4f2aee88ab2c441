import { readdirSync } from 'node:fs';
import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

/** The folders of the packages at and below `folder`. */
export const packagesIn = (workspace, folder) =>
  readdirSync(workspace.path(folder), { recursive: true })
    .filter((file) => posix.basename(file) === 'Kptfile')
    .map((file) => posix.dirname(posix.join(folder, file)))
    .sort();

/** Renders every package, whether or not some fail. Those that fail have no output. */
export async function renderAll(workspace) {
  const { all } = await workspace.start('run-many -t render --output-style=static');
  const printed = stripVTControlCharacters(all);
  expect(printed).not.toMatch(/^\s+at .*:\d+:\d+\)?$/m);
  const outputOf = (root) => {
    const project = root.replaceAll('/', '-');
    return workspace.exists(`dist/kpt/default/${project}`)
      ? workspace.rendered(project)
      : undefined;
  };
  return { printed, outputOf };
}

/** Sorts objects by their content, for a comparison in which order does not count. */
export function inOneOrder(objects) {
  const sortKeys = (_key, value) =>
    value?.constructor === Object
      ? Object.fromEntries(
          Object.keys(value)
            .sort()
            .map((key) => [key, value[key]]),
        )
      : value;
  const keyOf = (object) => JSON.stringify([object.kind, object.metadata.name, object], sortKeys);
  return objects.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));
}
