import { same } from '../../yaml/compare.ts';
import { editYaml } from '../../yaml/edit.ts';
import { restoreComments } from '../../yaml/lost-comments.ts';
import { type Value, valueAt } from '../../yaml/value.ts';
import { type Document, type Manifest, addedComments, parseManifest } from './documents.ts';
import { withKptMetadataOf } from './kpt-metadata.ts';
import { mergePreferring, withLineEndingsOf } from './lines.ts';
import { mergeSeparateEdits } from './separate-edits.ts';
import { type Sides, mapSides } from './sides.ts';

export interface MergedDocument {
  /** The local version where there is one, else upstream's. */
  readonly source: Document;
  readonly value: Value;
  /** The comment lines that were written here. */
  readonly comments: readonly string[];
}

/**
 * The text of a file that is to hold `wanted`, or `undefined` if the file is to be deleted.
 * It starts from a merge by line, which brings upstream's comments and layout, and then edits the
 * fields in which that draft differs from `wanted`.
 */
export async function writeManifest(
  file: string,
  versions: Sides<Manifest | undefined>,
  wanted: readonly MergedDocument[],
): Promise<string | undefined> {
  if (wanted.length === 0 && hasLocalCommentSections(versions)) return assemble(versions.local, []);
  const draft = await draftOf(file, versions);
  const documents = draft?.documents ?? [];
  const comments = wanted.flatMap((document) => document.comments);
  // Check the draft, which lacks the local edits of a document that upstream moved into this file.
  const agrees = (isAlike: (left: Value, right: Value) => boolean): boolean =>
    documents.length === wanted.length &&
    wanted.every(({ value }, index) => isAlike(value, documents[index]?.value ?? null)) &&
    comments.every((comment) => draft?.text.includes(comment));

  if (agrees(same)) return draft?.text;
  if (wanted.length === 0) return undefined;
  const before = draft && agrees(isSameResource) ? draft.text : assemble(versions.local, wanted);
  const after = editYaml(before, file, (written) => {
    for (const [index, { source, value }] of wanted.entries()) {
      Object.assign(written[index] ?? {}, { value: withKptMetadataOf(source.original, value) });
    }
  });
  return restoreComments({ before, after }, file, comments);
}

/** Whether comments were written here between the documents, such as a resource commented out. */
function hasLocalCommentSections({ base, local }: Sides<Manifest | undefined>): boolean {
  return commentSectionsOf(local).some(
    ([, text]) => addedComments(base?.text ?? '', text).length > 0,
  );
}

/** The sections that hold only comments, each with its position. */
function commentSectionsOf(manifest: Manifest | undefined): [number, string][] {
  const used = new Set(manifest?.documents.map(({ section }) => section));
  return [...(manifest?.sections.entries() ?? [])].filter(
    ([index, section]) => !used.has(index) && section.includes('#'),
  );
}

async function draftOf(
  file: string,
  versions: Sides<Manifest | undefined>,
): Promise<Manifest | undefined> {
  const { base, local, upstream } = versions;
  if (local?.text === base?.text) return upstream;
  if (!base || !local || !upstream || upstream.text === base.text) return local;
  const texts = mapSides({ base, local, upstream }, (it) => withLineEndingsOf(local.text, it.text));
  const text = mergeSeparateEdits(texts) ?? (await mergePreferring(texts, 'local'));
  return parseManifest(text, file) ?? local;
}

function isSameResource(left: Value, right: Value): boolean {
  return [['kind'], ['metadata', 'name']].every(
    (path) => valueAt(left, ...path) === valueAt(right, ...path),
  );
}

/** Joins the documents' own texts. Local sections that hold only comments keep their places. */
function assemble(local: Manifest | undefined, wanted: readonly MergedDocument[]): string {
  const sections = wanted.map(({ source }) => source.source);
  for (const [index, section] of commentSectionsOf(local)) sections.splice(index, 0, section);
  const text = sections
    .map((section) => section.replace(/^\uFEFF/, '').replace(/(?<!\n)$/, '\n'))
    .map((section, index) => (index === 0 || /^---\s/.test(section) ? section : `---\n${section}`))
    .join('');
  const model = local?.text ?? sections[0] ?? '';
  return withLineEndingsOf(model, model.startsWith('---') ? text : text.replace(/^---\r?\n/, ''));
}
