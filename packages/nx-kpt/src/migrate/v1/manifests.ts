import { posix } from 'node:path';
import { KRMIGNORE, krmignoreLineFor, parseKrmignore } from '../../package/krmignore.ts';
import { completeKustomization, missingFrom } from '../../package/resources.ts';
import { DiagnosticError, attempt, attemptOr } from '../../support/diagnostic.ts';
import { foldersAbove } from '../../support/paths.ts';
import { type YamlDocument, readYaml } from '../../yaml/read.ts';
import { type Value, listAt, valueAt } from '../../yaml/value.ts';
import { type Files, appendLines, textOrEmpty } from '../files.ts';
import type { Report } from './report.ts';

/** A YAML or JSON file of a package. */
export interface Manifest {
  readonly file: string;
  /** Undefined if it cannot be read as YAML. */
  readonly text: string | undefined;
  /** Whether `.krmignore` hides it from pipelines. */
  readonly isIgnored: boolean;
}

/** Reads a package's manifests, and lists those that hold no resource in its `.krmignore`. */
export function sortManifests(
  files: Files,
  directory: string,
  paths: readonly string[],
  report: Report,
): Manifest[] {
  const wasIgnored = ignoredIn(files, directory);
  const manifests = paths.map((file): Manifest => {
    const documents = attempt(() => readYaml(files.read(file), file));
    const text = documents instanceof DiagnosticError ? undefined : files.read(file);
    if (wasIgnored(file)) return { file, text, isIgnored: true };
    const isIgnored =
      documents instanceof DiagnosticError
        ? isTemplate(files, file, documents, report)
        : holdsNoResource(file, documents, report);
    return { file, text, isIgnored };
  });

  const relative = ({ file }: Manifest): string => posix.relative(directory, file);
  const resources = manifests.filter(({ isIgnored }) => !isIgnored).map(relative);
  const added = manifests.filter(({ file, isIgnored }) => isIgnored && !wasIgnored(file));
  const lines = added.map((manifest) => lineFor(relative(manifest), resources));
  appendLines(files, posix.join(directory, KRMIGNORE), lines);
  return manifests;
}

/** Tells whether the `.krmignore` of a package covers one of its files. */
export function ignoredIn(files: Files, directory: string): (file: string) => boolean {
  const isIgnored = parseKrmignore(textOrEmpty(files, posix.join(directory, KRMIGNORE)));
  return (file) => {
    const path = posix.relative(directory, file);
    const folders = foldersAbove(path).slice(0, -1);
    return isIgnored(path, false) || folders.some((folder) => isIgnored(folder, true));
  };
}

/** A pattern matches at any depth, so it gets a leading slash if it would also hide a resource. */
function lineFor(path: string, resources: readonly string[]): string {
  const line = krmignoreLineFor(path);
  const hasNamesake = resources.some((other) => other.endsWith(`/${path}`));
  return hasNamesake && !line.startsWith('/') ? `/${line}` : line;
}

/** Whether a file is a template. Any other unreadable file may be a resource with a typo. */
function isTemplate(files: Files, file: string, problem: DiagnosticError, report: Report): boolean {
  const found = attemptOr(false, () => /\{[{%]/.test(files.read(file)));
  if (found) report.add('ignored', { file }, 'it is a template.');
  else report.add('leftAlone', problem.at ?? { file }, problem.reason);
  return found;
}

function holdsNoResource(file: string, documents: YamlDocument[], report: Report): boolean {
  for (const { value } of documents) completeKustomization(value, file);
  const stray = documents.find(({ value }) => missingFrom(value));
  if (!stray) return false;
  const at = { file, line: stray.line };
  const missing = missingFrom(stray.value) ?? '';
  if (!documents.some(({ value }) => holdsResource(value))) {
    report.add('ignored', at, `it has no ${missing}.`);
    return true;
  }
  report.add(
    'leftAlone',
    at,
    `this has no ${missing}, and .krmignore would also hide the resources in its file. Complete it, or move it out.`,
  );
  return false;
}

function holdsResource(value: Value): boolean {
  if (valueAt(value, 'metadata', 'generateName') !== undefined) return true;
  return !missingFrom(value) || listAt(value, 'items').some(holdsResource);
}
