import { DiagnosticError, type Location } from '../support/diagnostic.ts';

const LIKELY_CAUSES: readonly (readonly [sign: RegExp, remedy: string])[] = [
  [/\0/, 'Save the file as UTF-8.'],
  [/^<{7} /m, 'Resolve the merge conflict that git has marked in the file.'],
  [/^```/m, 'Remove the Markdown fence (```) around it.'],
  [/:\u00a0|^ *\u00a0/m, 'Replace the no-break spaces in the file with ordinary ones.'],
  [/\n\ufeff/, 'Remove the byte-order mark that joining files has left inside this one.'],
  [/^\t/m, 'Indent with spaces, not tabs.'],
  [/\{\{/, 'Correct it. If the file is a template, list it in .krmignore.'],
];

/** The text of a YAML file. It turns offsets into locations and errors. */
export class Source {
  readonly text: string;
  readonly file: string;
  /** The last line that was looked up. The next look-up counts from there. */
  #line = 1;
  #lineStart = 0;
  #lineEnd: number;

  constructor(text: string, file: string) {
    this.text = text;
    this.file = file;
    this.#lineEnd = this.#endOfLine(0);
  }

  locate(offset: number): Required<Location> {
    while (offset < this.#lineStart) {
      this.#line -= 1;
      this.#lineEnd = this.#lineStart - 1;
      this.#lineStart = this.#lineEnd && this.text.lastIndexOf('\n', this.#lineEnd - 1) + 1;
    }
    while (offset > this.#lineEnd) {
      this.#line += 1;
      this.#lineStart = this.#lineEnd + 1;
      this.#lineEnd = this.#endOfLine(this.#lineStart);
    }
    const first = this.#line === 1 && this.text.startsWith('\ufeff') ? 1 : this.#lineStart;
    return { file: this.file, line: this.#line, column: Math.max(offset - first, 0) + 1 };
  }

  /** The reason must not quote a value, which may be a Secret's. */
  invalid(offset: number, reason: string): DiagnosticError {
    const [, remedy = 'Correct the indentation or quoting at or before this line.'] =
      LIKELY_CAUSES.find(([sign]) => sign.test(this.text)) ?? [];
    return new DiagnosticError('yaml-invalid', `this is not valid YAML: ${reason}.`, {
      at: this.locate(offset),
      remedy,
    });
  }

  tooLarge(offset: number, reason: string): DiagnosticError {
    return new DiagnosticError('yaml-limit', `${reason}.`, {
      at: this.locate(offset),
      remedy: 'Simplify or split the file, or list it in .krmignore if it holds no resources.',
    });
  }

  #endOfLine(offset: number): number {
    const end = this.text.indexOf('\n', offset);
    return end === -1 ? Infinity : end;
  }
}
