/** The workspace as a migration sees it. Paths are from its root, with forward slashes. */
export interface Files {
  /** What is below a folder at any depth, sorted. Git-ignored files count, as they get deployed. */
  list(folder: string): FolderContents;
  has(file: string): boolean;
  /** Gives what was last written. Throws a `DiagnosticError` when the file is not UTF-8 text. */
  read(file: string): string;
  /** Reaches the disk only once the migration has succeeded, and never in a dry run. */
  write(file: string, text: string): void;
}

export interface FolderContents {
  readonly files: readonly string[];
  /** Symbolic links, which are neither among the files nor followed: they may lead anywhere. */
  readonly links: readonly string[];
}

/** The lines of an ignore file, which need not exist. */
export function linesOf(files: Files, file: string): string[] {
  return textOrEmpty(files, file)
    .split('\n')
    .map((line) => line.trim());
}

/** Adds lines at the end of a file, in its own line endings. */
export function appendLines(files: Files, file: string, lines: readonly string[]): void {
  if (lines.length === 0) return;
  const text = textOrEmpty(files, file);
  const ending = text.includes('\r\n') ? '\r\n' : '\n';
  files.write(file, text.replace(/[^\n]$/, `$&${ending}`) + lines.join(ending) + ending);
}

export function textOrEmpty(files: Files, file: string): string {
  return files.has(file) ? files.read(file) : '';
}
