import type * as Yaml from 'yaml';
import type { Document, ParsedNode } from 'yaml';
import { lazyLibrary } from '../support/library.ts';
import type { FieldPath, Key } from './value.ts';

const yaml = lazyLibrary<typeof Yaml>('yaml');

/** A field or list item as it stands in the text. */
export interface SyntaxField {
  readonly key: Key;
  /** The offset of its key, or of its dash. */
  readonly start: number;
  readonly node: ParsedNode | null;
}

/**
 * The syntax tree of each document, with source ranges. It costs several times what `readYaml`
 * does, so it serves only edits and error messages.
 */
export function parseSyntax(text: string): Document.Parsed[] {
  return yaml().parseAllDocuments(text, {
    schema: 'failsafe',
    keepSourceTokens: true,
    uniqueKeys: false,
  });
}

export function fieldsOf(node: ParsedNode | null): SyntaxField[] {
  if (yaml().isMap(node)) {
    return node.items.map(({ key, value }) => ({
      key: yaml().isScalar(key) ? key.source : '',
      start: key.range[0],
      node: value,
    }));
  }
  if (!yaml().isSeq(node)) return [];
  const items = node.srcToken?.type === 'block-seq' ? node.srcToken.items : [];
  const dashes = items.flatMap(({ start }) => start.filter(({ type }) => type === 'seq-item-ind'));
  return node.items.map((item, key) => ({
    key,
    start: dashes[key]?.offset ?? item.range[0],
    node: item,
  }));
}

/**
 * The line of a field in the document that holds line `documentLine`. Where the field is missing,
 * it is the line of the nearest one above it that is there.
 */
export function lineOfField(text: string, path: FieldPath, documentLine = 1): number {
  const lineAt = (offset: number): number => text.slice(0, offset).split('\n').length;
  const document = parseSyntax(text).find(
    ({ contents }) =>
      fieldsOf(contents).length > 0 && lineAt(contents?.range[1] ?? 0) >= documentLine,
  );
  return lineAt(offsetOfField(document?.contents ?? null, path));
}

/** The offset of a field below `root`, or of the nearest one above it that is there. */
export function offsetOfField(root: ParsedNode | null, path: FieldPath): number {
  let node = root;
  let offset = node?.range[0] ?? 0;
  for (const key of path) {
    const field = fieldsOf(node).find((candidate) => candidate.key === key);
    if (!field) break;
    ({ node, start: offset } = field);
  }
  return offset;
}
