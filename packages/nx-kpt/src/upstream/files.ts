import { lstatSync, readFileSync, readdirSync, readlinkSync } from 'node:fs';
import { join, posix } from 'node:path';
import { KPTFILE, type Kptfile, parseKptfile } from '../package/kptfile.ts';
import { FOREIGN_FOLDERS } from '../package/listing.ts';
import { attemptOr } from '../support/diagnostic.ts';
import { decodeText } from '../support/files.ts';

export interface File {
  /** The bytes, or the path that a link points to. */
  readonly content: Buffer;
  readonly mode: 'plain' | 'executable' | 'link';
}

/** A folder in memory, by path from its top. */
export type Files = ReadonlyMap<string, File>;

export interface Change {
  readonly path: string;
  readonly before?: File;
  readonly after?: File;
}

/** Every file and link below a folder. Links are not followed. */
export function readFolder(top: string): Files {
  const files = new Map<string, File>();
  for (const path of pathsBelow(top)) {
    const file = readFile(join(top, path));
    if (file) files.set(path, file);
  }
  return files;
}

/** The file or link at `path`. Nothing when there is none, or a folder. */
export function readFile(path: string): File | undefined {
  try {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return { content: readlinkSync(path, 'buffer'), mode: 'link' };
    if (!stats.isFile()) return undefined;
    return { content: readFileSync(path), mode: stats.mode & 0o100 ? 'executable' : 'plain' };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function* pathsBelow(top: string, folder = ''): Generator<string> {
  for (const entry of readdirSync(join(top, folder), { withFileTypes: true })) {
    if (FOREIGN_FOLDERS.has(entry.name)) continue;
    if (entry.isDirectory()) yield* pathsBelow(top, `${folder}${entry.name}/`);
    else if (entry.isFile() || entry.isSymbolicLink()) yield folder + entry.name;
  }
}

export function isSameFile(left: File | undefined, right: File | undefined): boolean {
  if (!left || !right) return left === right;
  // Windows does not record whether a file is executable.
  const isSameMode =
    process.platform === 'win32'
      ? (left.mode === 'link') === (right.mode === 'link')
      : left.mode === right.mode;
  return isSameMode && left.content.equals(right.content);
}

export function changesBetween(before: Files, after: Files): Change[] {
  return pathsOf(before, after)
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }))
    .filter((change) => !isSameFile(change.before, change.after));
}

export function pathsOf(...folders: Files[]): string[] {
  return [...new Set(folders.flatMap((files) => [...files.keys()]))].sort();
}

export function filterFiles(files: Files, keep: (path: string) => boolean): Files {
  return new Map([...files].filter(([path]) => keep(path)));
}

/** The files of a subfolder, by path from there. */
export function subfolder(files: Files, folder: string): Files {
  return new Map(
    [...files]
      .filter(([path]) => path.startsWith(`${folder}/`))
      .map(([path, file]) => [path.slice(folder.length + 1), file]),
  );
}

export function withSubfolder(files: Files, folder: string, content: Files): Files {
  return new Map([
    ...filterFiles(files, (path) => !path.startsWith(`${folder}/`)),
    ...[...content].map(([path, file]) => [`${folder}/${path}`, file] as const),
  ]);
}

/** The folders below the top that have a Kptfile, outermost first. */
export function packagesIn(...folders: Files[]): string[] {
  return pathsOf(...folders)
    .filter((path) => path.endsWith(`/${KPTFILE}`))
    .map((path) => posix.dirname(path))
    .sort();
}

/** The Kptfile of a subfolder, if it has a valid one. */
export function kptfileIn(files: Files, folder: string): Kptfile | undefined {
  const path = posix.join(folder, KPTFILE);
  return attemptOr(undefined, () => parseKptfile(textOf(files.get(path)) ?? '', path));
}

/** The content of a file that is there and is text. */
export function textOf(file: File | undefined): string | undefined {
  if (!file || file.mode === 'link' || file.content.includes(0)) return undefined;
  return attemptOr(undefined, () => decodeText(file.content, ''));
}

/** Whether SOPS encrypted a file, in any of its formats. One checksum then covers the whole file. */
export function isEncrypted(file: File | undefined): boolean {
  return /mac["']?\s*[:=]\s*["']?ENC\[AES256_GCM,/.test(textOf(file) ?? '');
}

export function textFile(text: string, mode: File['mode'] = 'plain'): File {
  return { content: Buffer.from(text), mode };
}

/** Whether a file is about the package's place in this workspace, and not part of its content. */
export function isWorkspaceFile(path: string): boolean {
  return /(^|\/)(project\.json|resourcegroup\.yaml|setters\.[^/]+\.ya?ml|\.gitignore)$/.test(path);
}

/** False for the few files, such as the Kptfile, that are committed even when git ignores the rest. */
export function isContent(path: string): boolean {
  const name = posix.basename(path);
  const isStub = [KPTFILE, 'setters.yaml'].includes(name) || name.startsWith('.');
  return !isStub && !isWorkspaceFile(path);
}
