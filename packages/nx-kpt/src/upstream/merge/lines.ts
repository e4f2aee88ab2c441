import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withTemporaryFolder } from '../../support/files.ts';
import { Git } from '../git/run.ts';
import { type Side, type Sides, allSides } from './sides.ts';

export interface LineConflict {
  /** Where it starts in the local text. */
  readonly line: number;
  readonly texts: Sides<string>;
}

/** Merges three versions of a text with `git merge-file`, in the local line endings. */
export async function mergeLines(
  texts: Sides<string>,
  winner: Side,
): Promise<{ text: string; conflicts: LineConflict[] }> {
  // Make the conflict markers longer than any in the texts, so that no line is mistaken for one.
  const markerSize = allSides(texts)
    .flatMap((text) => text.match(/[<|=>]{7,}/g) ?? [])
    .reduce((size, run) => Math.max(size, run.length + 1), 7);
  const marked = await runMergeFile(texts, `--marker-size=${markerSize}`);
  const conflicts = parseConflicts(marked, markerSize, texts.local);
  return {
    text: conflicts.length === 0 ? marked : await mergePreferring(texts, winner),
    conflicts,
  };
}

/** The merged text, with the lines of `winner` wherever there is a conflict. */
export function mergePreferring(texts: Sides<string>, winner: Side): Promise<string> {
  return runMergeFile(texts, winner === 'local' ? '--ours' : '--theirs');
}

/** `text` with the line endings and byte-order mark of `model`, which git or an editor may have set. */
export function withLineEndingsOf(model: string, text: string): string {
  const mark = model.startsWith('\uFEFF') ? '\uFEFF' : '';
  const body = text.replace(/^\uFEFF/, '');
  const [hasCrlf, hasLf] = [model.includes('\r\n'), /(?<!\r)\n/.test(model)];
  return mark + (hasCrlf === hasLf ? body : body.replace(/\r?\n/g, hasCrlf ? '\r\n' : '\n'));
}

async function runMergeFile(texts: Sides<string>, option: string): Promise<string> {
  if (texts.local === texts.base) return texts.upstream;
  return withTemporaryFolder(async (folder) => {
    const sides = ['local', 'base', 'upstream'] as const;
    for (const side of sides)
      writeFileSync(join(folder, side), withLineEndingsOf(texts.local, texts[side]));
    const args = ['merge-file', '--stdout', '--diff3', option, ...sides];
    const git = new Git(folder);
    const result = await git.run(args);
    // It also exits with a failure after conflicts, and has then printed the text.
    const hasConflicts = result.ending.startsWith('exit code') && result.stdout.length > 0;
    if (result.outcome !== 'succeeded' && !hasConflicts) throw git.errorOf(args, result);
    return result.stdout.toString();
  });
}

function parseConflicts(marked: string, markerSize: number, localText: string): LineConflict[] {
  // The parts repeat: merged lines, then the local, base and upstream lines of one conflict.
  const parts = marked.split(new RegExp(`^[<|=>]{${markerSize}}.*\\r?\\n`, 'm'));
  const conflicts: LineConflict[] = [];
  let offset = 0;
  for (let index = 0; index + 4 < parts.length; index += 4) {
    const [before = '', local = '', base = '', upstream = '', after = ''] = parts.slice(
      index,
      index + 5,
    );
    // Both sides kept the lines next to a conflict, so they locate it in the local text.
    const previous = before.split(/(?<=\n)/).at(-1) ?? '';
    const [next = ''] = after.split('\n', 1);
    const found = localText.indexOf((previous + local + next).trimEnd(), offset);
    if (found !== -1) offset = found + previous.length;
    const line = localText.slice(0, offset).split('\n').length;
    conflicts.push({ line, texts: { base, local, upstream } });
  }
  return conflicts;
}
