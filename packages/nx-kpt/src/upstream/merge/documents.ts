import { posix } from 'node:path';
import { groupOf } from '../../kubernetes/object.ts';
import { KPTFILE } from '../../package/kptfile.ts';
import { isManifestName } from '../../package/listing.ts';
import { isKustomizationFile, missingFrom } from '../../package/resources.ts';
import { attemptOr } from '../../support/diagnostic.ts';
import { markedFields } from '../../values/markers.ts';
import { same } from '../../yaml/compare.ts';
import { commentLines } from '../../yaml/lost-comments.ts';
import { readYaml } from '../../yaml/read.ts';
import { clone, textsOf } from '../../yaml/trivia.ts';
import {
  type Collection,
  type Value,
  isCollection,
  mappingAt,
  put,
  stringAt,
} from '../../yaml/value.ts';
import { type File, isSameFile, textOf } from '../files.ts';
import { withoutKptMetadata } from './kpt-metadata.ts';
import { withLineEndingsOf } from './lines.ts';

export interface Document {
  readonly file: string;
  readonly line: number;
  /** As it is written. */
  readonly original: Value;
  /** Without the comment and annotations that kpt adds when it fetches. */
  readonly value: Value;
  /** The section of the file that it stands in. */
  readonly section: number;
  readonly source: string;
  /** Absent for a document that only its file identifies, such as a kustomization or a list of patches. */
  readonly identity?: { readonly type: string; readonly namespace: string; readonly name: string };
}

export interface Manifest {
  readonly text: string;
  /** The text, cut before each `---`. */
  readonly sections: readonly string[];
  readonly documents: readonly Document[];
}

/** A file as documents, or nothing when it can only be merged as text. */
export function parseManifest(text: string | undefined, file: string): Manifest | undefined {
  if (text === undefined || !(isManifestName(file) || isKustomizationFile(file))) return undefined;
  const parsed = attemptOr(undefined, () => readYaml(text, file));
  if (!parsed?.every(({ value }) => isCollection(value))) return undefined;

  const sections = text.split(/^(?=---(?:\s|$))/m);
  let lastLine = 0;
  const lastLines = sections.map((section) => (lastLine += section.split('\n').length - 1));
  const documents = parsed.map(({ value, line }): Document => {
    const section = lastLines.slice(0, -1).filter((last) => last < line).length;
    const [source = '', identity] = [sections[section], identityOf(value, file)];
    return {
      file,
      line,
      original: value,
      value: withoutKptMetadata(value),
      section,
      source,
      identity,
    };
  });
  const isAmbiguous =
    documents.filter(({ identity }) => !identity).length > 1 ||
    new Set(documents.map(({ section }) => section)).size < documents.length;
  return isAmbiguous ? undefined : { text, sections, documents };
}

/** Whether a user changed a document's data or comments. kpt's own rewriting does not count. */
export function isEditedDocument(
  base: Document,
  local: Document,
  { exceptValues = false } = {},
): boolean {
  const [was, is] = [base, local].map((each) => (exceptValues ? withoutValues(each) : each.value));
  return !same(was, is) || addedComments(base.source, local.source).length > 0;
}

/** The comment lines of `local` that were written here. */
export function addedComments(base: string, local: string): string[] {
  const known = new Set(commentLines(base));
  return commentLines(local).filter((line) => !known.has(line));
}

/** Whether a user changed a file. Line endings and kpt's own rewriting do not count. */
export function isEditedFile(
  path: string,
  base: File | undefined,
  local: File | undefined,
  { exceptValues = false } = {},
): boolean {
  if (isSameFile(base, local)) return false;
  const [before, after] = [textOf(base), textOf(local)];
  if (before === undefined || after === undefined) return true;
  if (withLineEndingsOf(after, before) === after) return false;
  const [was, is] = [before, after].map((text) => parseManifest(text, path)?.documents);
  if (!was?.length || was.length !== is?.length) return true;
  return was.some((document, index) =>
    isEditedDocument(document, is[index] as Document, { exceptValues }),
  );
}

export function isSettersFile(file: string): boolean {
  return /(^|\/)setters\.ya?ml$/.test(file);
}

/** A document without what `set` writes. */
function withoutValues(document: Document): Value {
  const value = clone(document.value as Collection);
  for (const { parent, key } of markedFields(value)) put(parent, key, null);
  if (isSettersFile(document.file)) put(value, 'data', null);
  return value;
}

function identityOf(value: Value, file: string): Document['identity'] {
  const isWholeFile = isKustomizationFile(file) || posix.basename(file) === KPTFILE;
  if (isWholeFile || file.endsWith('.json') || missingFrom(value)) return undefined;
  const { namespace = '', name = '' } = textsOf(mappingAt(value, 'metadata'));
  const type = `${groupOf(stringAt(value, 'apiVersion') ?? '')}/${stringAt(value, 'kind') ?? ''}`;
  return { type, namespace, name };
}
