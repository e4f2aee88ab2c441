import { diffArrays } from 'diff';
import { type Side, type Sides, changedSide, mapSides } from './sides.ts';

export interface LineConflict {
  /** Where it starts in the local text. */
  readonly line: number;
  readonly texts: Sides<string>;
}

/** A diff's time grows with the square of its size. Past this, the text counts as rewritten. */
const MAX_EDITED_LINES = 2000;

/** Merges three versions of a text as git does, in the local line endings. */
export function mergeLines(
  texts: Sides<string>,
  winner: Side,
): { text: string; conflicts: LineConflict[] } {
  if (texts.local === texts.base) return { text: texts.upstream, conflicts: [] };
  const lines = mapSides(texts, (text) => savedLike(texts.local, text).split(/(?<=\n)/));
  const [inLocal, inUpstream] = [lines.local, lines.upstream].map((side) =>
    keptLines(lines.base, side),
  );

  const conflicts: LineConflict[] = [];
  let text = '';
  let from = { base: 0, local: 0, upstream: 0 };
  // What lies between two lines that both sides kept is one hunk.
  for (let base = 0; base <= lines.base.length; base++) {
    const [local, upstream] = [inLocal?.get(base), inUpstream?.get(base)];
    if (local === undefined || upstream === undefined) continue;
    const hunk = {
      base: lines.base.slice(from.base, base).join(''),
      local: lines.local.slice(from.local, local).join(''),
      upstream: lines.upstream.slice(from.upstream, upstream).join(''),
    };
    const side = changedSide(hunk);
    if (!side) conflicts.push({ line: from.local + 1, texts: hunk });
    text += hunk[side ?? winner] + (lines.base[base] ?? '');
    from = { base: base + 1, local: local + 1, upstream: upstream + 1 };
  }
  return { text, conflicts };
}

/** `text` with the line endings and byte-order mark of `model`, which git or an editor may have set. */
export function savedLike(model: string, text: string): string {
  const mark = model.startsWith('\uFEFF') ? '\uFEFF' : '';
  const body = text.replace(/^\uFEFF/, '');
  const [hasCrlf, hasLf] = [model.includes('\r\n'), /(?<!\r)\n/.test(model)];
  return mark + (hasCrlf === hasLf ? body : body.replace(/\r?\n/g, hasCrlf ? '\r\n' : '\n'));
}

/** For each line of `before` that is still in `after`, and for the end, its index there. */
function keptLines(before: string[], after: string[]): Map<number, number> {
  const kept = new Map([[before.length, after.length]]);
  let [from, to] = [0, 0];
  const [olds, news] = [linesAlsoIn(after, before), linesAlsoIn(before, after)];
  const parts = diffArrays(olds, news, {
    comparator: ([, a], [, b]) => a === b,
    maxEditLength: MAX_EDITED_LINES,
  });
  for (const { added, removed, count } of parts ?? []) {
    for (let step = 0; step < count && !added && !removed; step++)
      kept.set(olds[from + step]?.[0] ?? 0, news[to + step]?.[0] ?? 0);
    if (!added) from += count;
    if (!removed) to += count;
  }
  return kept;
}

/** With their indexes. A line that one text alone has cannot have been kept, so it needs no diff. */
function linesAlsoIn(other: string[], lines: string[]): [index: number, line: string][] {
  const known = new Set(other);
  return [...lines.entries()].filter(([, line]) => known.has(line));
}
