import type { Files } from '../migrate/files.ts';

/** The lines of an ignore file, which need not exist. */
export function linesOf(files: Files, file: string): string[] {
  return textOf(files, file)
    .split('\n')
    .map((line) => line.trim());
}

/** Adds lines at the end of a file, in its own line endings. */
export function appendLines(files: Files, file: string, lines: readonly string[]): void {
  if (lines.length === 0) return;
  const text = textOf(files, file);
  const ending = text.includes('\r\n') ? '\r\n' : '\n';
  files.write(file, text.replace(/[^\n]$/, `$&${ending}`) + lines.join(ending) + ending);
}

function textOf(files: Files, file: string): string {
  return files.has(file) ? files.read(file) : '';
}
