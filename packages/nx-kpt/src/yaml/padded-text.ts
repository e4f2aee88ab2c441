import type { Event } from 'js-yaml/browser';

const OFFSETS = [
  'start',
  'valueStart',
  'valueEnd',
  'anchorStart',
  'anchorEnd',
  'tagStart',
  'tagEnd',
];
/** The tokens that a comment may touch: a quote, a bracket, a comma, or a block scalar's header. */
const BEFORE_COMMENT = /(?:["'[\]{},:]|[|>][\d+-]{0,2})$/;

/**
 * A copy of a document, with spaces added where YAML 1.2 needs them and libyaml does not: before a
 * comment, and before a line in brackets or quotes. They mean nothing in either place.
 */
export class PaddedText {
  text: string;
  /** The offset in the file of the latest group of consecutive lines that had to be indented. */
  lastIndentedRun: number | undefined;
  readonly #start: number;
  /** For each padding, in order: where it ends in the copy, and the width of all up to there. */
  readonly #paddings: { readonly end: number; readonly total: number }[] = [];
  #indent: string | undefined;

  /** `start` is the offset of the document in its file. */
  constructor(text: string, start: number) {
    this.text = text;
    this.#start = start;
  }

  /** Corrects the place that the parser refused. Returns false if libyaml refuses it too. */
  correct(reason: string, position: number): boolean {
    const lineStart = this.text.lastIndexOf('\n', position - 1) + 1;
    const before = this.text.slice(lineStart, position);
    if (reason !== 'deficient indentation')
      return this.text[position] === '#' && BEFORE_COMMENT.test(before) && this.#pad(position, ' ');
    if (/\S/.test(before)) return this.#replaceTabs(lineStart, before);
    if (position >= this.text.length || /^\.\.\.\s/.test(this.text.slice(lineStart, lineStart + 4)))
      return false;

    const sincePadding = this.text.slice(this.#paddings.at(-1)?.end, lineStart);
    if (/\n\s*\S/.test(sincePadding)) this.lastIndentedRun = undefined;
    this.lastIndentedRun ??= this.originalOffset(position);
    return this.#pad(lineStart, (this.#indent ??= deepestIndent(this.text)));
  }

  /** The offset in the file of a position in the copy. */
  originalOffset(position: number): number {
    let [low, high] = [0, this.#paddings.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#paddings[middle]?.end ?? 0) <= position) low = middle + 1;
      else high = middle;
    }
    return this.#start + position - (this.#paddings[low - 1]?.total ?? 0);
  }

  /** Makes an event of the copy refer to the file. */
  restore(event: Event): Event {
    const offsets = event as unknown as Record<string, number | undefined>;
    for (const name of OFFSETS) {
      const position = offsets[name] ?? -1;
      if (position !== -1) offsets[name] = this.originalOffset(position);
    }
    return event;
  }

  #pad(position: number, spaces: string): boolean {
    const { end = -1, total = 0 } = this.#paddings.at(-1) ?? {};
    if (position <= end) return false;
    this.text = this.text.slice(0, position) + spaces + this.text.slice(position);
    this.#paddings.push({ end: position + spaces.length, total: total + spaces.length });
    return true;
  }

  /** The parser takes a tab before or between brackets for indentation, even in mid-line. */
  #replaceTabs(lineStart: number, before: string): boolean {
    const spaced = before.replace(/\S.*/, (tokens) => tokens.replaceAll('\t', ' '));
    this.text = this.text.slice(0, lineStart) + spaced + this.text.slice(lineStart + before.length);
    return spaced !== before;
  }
}

/** Spaces that reach further in than any key or dash of the text. */
function deepestIndent(text: string): string {
  const indents = text.match(/^(?: |[?:-][ \t])+/gm) ?? [];
  return ' '.repeat(indents.reduce((width, { length }) => Math.max(width, length), 0) + 1);
}
