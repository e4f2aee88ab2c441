import { remember } from '../support/collections.ts';
import type { Location } from '../support/problem.ts';
import { lineOfField } from './syntax.ts';
import type { FieldPath } from './value.ts';

/** Finds the lines of many fields, parsing for each only the document that holds it. */
export class FieldLocator {
  readonly #read: (file: string) => string;
  readonly #lines = new Map<string, string[]>();

  constructor(read: (file: string) => string) {
    this.#read = read;
  }

  /** Where a field stands in the document that starts at a line, or the nearest field above it. */
  locate({ file, line }: Required<Location>, path: FieldPath): Location {
    const lines = remember(this.#lines, file, () => this.#read(file).split('\n'));
    let end = line;
    while (end < lines.length && !/^---(\s|$)/.test(lines[end] ?? '')) end += 1;
    return { file, line: line - 1 + lineOfField(lines.slice(line - 1, end).join('\n'), path) };
  }
}
