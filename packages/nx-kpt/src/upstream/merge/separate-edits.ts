import { diffArrays } from 'diff';
import type { Sides } from './sides.ts';

/** Replaces the base's lines from `start` up to `end`. */
interface Hunk {
  readonly start: number;
  end: number;
  readonly lines: string[];
}

/** The limit on edited lines, since a diff's time grows with their square. */
const MAX_EDITED_LINES = 200;

/**
 * The merged text, if the two sides made small edits that do not touch each other. That is the
 * usual case, and takes far less time than to start git. The texts must have the same line endings.
 */
export function mergeSeparateEdits({ base, local, upstream }: Sides<string>): string | undefined {
  const lines = linesOf(base);
  const [ours, theirs] = [local, upstream].map((text) => hunksOf(lines, linesOf(text)));
  if (!ours || !theirs) return undefined;

  let merged = '';
  let position = 0;
  for (const [index, hunk] of [...ours, ...theirs].sort((a, b) => a.start - b.start).entries()) {
    if (index > 0 && hunk.start <= position) return undefined;
    merged += lines.slice(position, hunk.start).join('') + hunk.lines.join('');
    position = hunk.end;
  }
  return merged + lines.slice(position).join('');
}

function hunksOf(before: string[], after: string[]): Hunk[] | undefined {
  const changes = diffArrays(before, after, { maxEditLength: MAX_EDITED_LINES });
  if (!changes) return undefined;
  const hunks: Hunk[] = [];
  let position = 0;
  for (const { added, removed, value } of changes) {
    if (added || removed) {
      const last = hunks.at(-1);
      const hunk = last?.end === position ? last : { start: position, end: position, lines: [] };
      if (hunk !== last) hunks.push(hunk);
      if (added) hunk.lines.push(...value);
      else hunk.end += value.length;
    }
    if (!added) position += value.length;
  }
  return hunks;
}

function linesOf(text: string): string[] {
  return text.split(/(?<=\n)/);
}
