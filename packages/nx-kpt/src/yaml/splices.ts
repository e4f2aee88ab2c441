interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** Collects replacements of ranges in a text, and answers questions about the text as it was. */
export class Splices {
  readonly #text: string;
  readonly #splices: Splice[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  /** Replacements at one offset appear in the order of the calls. Line ends follow the file's. */
  replace(start: number, end: number, text: string): void {
    this.#splices.push({ start, end, text });
  }

  /** Replaces a value, keeping a space before a comment that would otherwise join unquoted text. */
  replaceValue({ start, end }: Pick<Splice, 'start' | 'end'>, text: string): void {
    const needsSpace = this.#text[end] === '#' && !/^["'[{]/.test(text);
    this.replace(start, end, needsSpace ? `${text} ` : text);
  }

  /** Sets or removes the comment after `offset`, unless more code follows on its line. */
  setComment(offset: number, comment: string | undefined): void {
    const rest = this.#text.slice(offset, this.endOfLine(offset));
    const [, code, space = ' '] = /^((?:,|\s+[&!]\S+)*)(?:(\s*)#.*|\s*)$/.exec(rest) ?? [];
    if (code === undefined) return;
    this.replace(
      offset + code.length,
      offset + rest.length,
      comment === undefined ? '' : `${space}#${comment}`,
    );
  }

  apply(): string {
    const lineEnd = this.#text.includes('\r\n') ? '\r\n' : '\n';
    let result = '';
    let position = 0;
    for (const { start, end, text } of this.#splices.toSorted(
      (a, b) => a.start - b.start || a.end - b.end,
    )) {
      result += this.#text.slice(position, start) + text.replaceAll('\n', lineEnd);
      position = Math.max(position, end);
    }
    return result + this.#text.slice(position);
  }

  /** Spaces as wide as the column of `offset`. */
  indentAt(offset: number): string {
    const lineStart = this.#text.lastIndexOf('\n', offset) + 1;
    return ' '.repeat(this.#text.slice(lineStart, offset).replace('\uFEFF', '').length);
  }

  endOfLine(offset: number): number {
    return this.#skip(/[^\r\n]*/y, offset);
  }

  nextToken(offset: number): number {
    return this.#skip(/[ \t\r\n]*/y, offset);
  }

  #skip(pattern: RegExp, offset: number): number {
    pattern.lastIndex = offset;
    return pattern.test(this.#text) ? pattern.lastIndex : offset;
  }
}
