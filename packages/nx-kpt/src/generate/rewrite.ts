import { groupBy } from '../support/collections.ts';
import { joinPath } from '../support/paths.ts';
import { editYaml } from '../yaml/edit.ts';
import { updateTrivia, triviaAt } from '../yaml/trivia.ts';
import { type Value, isCollection, put, stringAt, valueAt } from '../yaml/value.ts';
import type { FileTree } from './file-tree.ts';
import type { PathReference, Relocate } from './references.ts';

/** A field can hold several paths, as a list of dependencies or a command does. */
const SEPARATOR = /([\s,=;|&<>()'"]+)/;

/** The new text of each file whose references a move changes. Every other byte stays as it is. */
export function rewriteReferences(
  tree: FileTree,
  references: readonly PathReference[],
  relocate: Relocate,
): Map<string, string> {
  const changed = references.filter(
    ({ text, rewrite }) =>
      joinPath(rewrite(relocate)) !== joinPath(text) &&
      rewrite(relocate) !== rewrite((path) => path),
  );
  return new Map(
    [...groupBy(changed, ({ file }) => file)].map(([file, inFile]) => [
      file,
      editYaml(tree.read(file), file, (documents) => {
        for (const inField of groupBy(inFile, ({ document, field }) =>
          [document, ...field].join('\n'),
        ).values()) {
          const paths = new Map(inField.map(({ text, rewrite }) => [text, rewrite(relocate)]));
          const [{ document, field }] = inField as [PathReference];
          const parent = valueAt(documents[document]?.value, ...field.slice(0, -1));
          if (!replacePaths(parent, field.at(-1) ?? '', paths))
            tree.warn(
              `${relocate(file)}: a setter fills in a path that has changed. Correct its marker or its value.`,
            );
        }
      }),
    ]),
  );
}

/** Gives false if the field has a setter marker that could not be made to follow. */
function replacePaths(
  parent: Value | undefined,
  key: string | number,
  paths: ReadonlyMap<string, string>,
): boolean {
  if (!isCollection(parent)) return true;
  const before = stringAt(parent, key) ?? '';
  const after =
    paths.get(before) ??
    before
      .split(SEPARATOR)
      .map((word) => paths.get(word) ?? word)
      .join('');
  put(parent, key, after);

  const comment = triviaAt(parent, key)?.comment ?? '';
  const start = /kpt-set:\s*(.*?)\$\{/.exec(comment)?.[1];
  if (start === undefined) return true;
  const filledIn = before.slice(start.length);
  if (start === '' || !before.startsWith(start) || !after.endsWith(filledIn)) return false;
  const newStart = after.slice(0, after.length - filledIn.length);
  updateTrivia(parent, key, { comment: comment.replace(start + '${', () => newStart + '${') });
  return true;
}
