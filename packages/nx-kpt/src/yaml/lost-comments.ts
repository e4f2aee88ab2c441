import { diffArrays } from 'diff';
import { DiagnosticError, attempt } from '../support/diagnostic.ts';
import { readYaml } from './read.ts';
import { equal } from './value.ts';

/** The lines of a text that hold only a comment. */
export function commentLines(text: string): string[] {
  return text.match(/(?<=^[ \t\uFEFF]*)#.*\S/gm) ?? [];
}

/** Puts those of `comments` that an edit took out with a field back where the field was. */
export function restoreComments(
  { before, after }: Record<'before' | 'after', string>,
  file: string,
  comments: readonly string[] = commentLines(before),
): string {
  const lost = [...comments];
  const take = (comment: string): boolean =>
    lost.includes(comment) && lost.splice(lost.indexOf(comment), 1).length > 0;
  commentLines(after).forEach(take);
  if (lost.length === 0) return after;

  const text = diffArrays(before.split('\n'), after.split('\n'))
    .flatMap(({ removed, value }) =>
      removed ? value.filter((line) => commentLines(line).some(take)) : value,
    )
    .join('\n');
  // Check that the data is unchanged, since a comment in or below a block of text would join it.
  const [was, is] = [after, text].map((each) =>
    attempt(() => readYaml(each, file).map(({ value }) => value)),
  );
  return was instanceof DiagnosticError || is instanceof DiagnosticError || !equal(was, is)
    ? after
    : text;
}
