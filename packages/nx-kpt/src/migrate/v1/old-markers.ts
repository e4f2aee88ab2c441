import { attemptOr } from '../../support/diagnostic.ts';
import { readYaml } from '../../yaml/read.ts';
import { textAt, triviaAt } from '../../yaml/trivia.ts';
import {
  type Value,
  entriesOf,
  equal,
  isCollection,
  isMapping,
  stringAt,
} from '../../yaml/value.ts';
import { keyOfReference, keysFor, listText } from './definitions.ts';

/** A field with a marker of kpt v0. */
export interface OldMarker {
  readonly line: number;
  /** The comment's text, after the `#`. */
  readonly comment: string;
  /** The name of the setter or substitution. */
  readonly name: string;
  /** The definitions that it may refer to, in kpt's order. */
  readonly keys: readonly string[];
  /** What the field holds, in the form of a setter's value. */
  readonly text: string;
  readonly isList: boolean;
}

/** Also finds the inline `x-kustomize` setters of kpt's first versions, which are not converted. */
const LOOKS_LIKE_MARKER = /#\s*\{.*"(\$kpt-set|\$openapi|\$ref|x-kustomize)"\s*:/;
const MARKER_ABOVE_FIELD =
  /^[ \t]*(#\s*\{\s*"\$(?:kpt-set|openapi|ref)".*\})[ \t]*\r?\n([ \t]*[^\s#][^#\r\n]*?)[ \t]*$/gm;

export function linesWithOldMarkers(text: string): number[] {
  return text.split('\n').flatMap((line, index) => (LOOKS_LIKE_MARKER.test(line) ? index + 1 : []));
}

/** Moves each marker from above its field to the field's own line, the only one that v1 reads. */
export function lowerMarkers(text: string, file: string): string {
  const lowered = text.replace(MARKER_ABOVE_FIELD, '$2 $1');
  if (lowered === text) return text;
  const dataOf = (yaml: string): Value => readYaml(yaml, file).map(({ value }) => value);
  const data = attemptOr(undefined, () => dataOf(lowered));
  // What looks like a comment may be a line of a block of text.
  return data !== undefined && equal(data, dataOf(text)) ? lowered : text;
}

/** The markers on scalars and lists. One that aliases share is given once. */
export function findOldMarkers(text: string, file: string): OldMarker[] {
  const markers = new Map<number, OldMarker>();
  const visit = (parent: Value): void => {
    if (!isCollection(parent)) return;
    for (const [key, value] of entriesOf(parent)) {
      visit(value);
      const { comment, line } = triviaAt(parent, key) ?? {};
      if (comment === undefined || line === undefined || value === null || isMapping(value))
        continue;
      const definition = definitionNamedBy(comment);
      if (!definition) continue;
      const isList = Array.isArray(value);
      const held = isList ? listText(value) : (textAt(parent, key) ?? '');
      markers.set(line, { ...definition, line, comment, text: held, isList });
    }
  };
  for (const { value } of readYaml(text, file)) visit(value);
  return [...markers.values()];
}

/** Swaps comments within their lines, so that no other byte of the file can change. */
export function replaceMarkers(text: string, patterns: ReadonlyMap<OldMarker, string>): string {
  const lines = text.split('\n');
  for (const [{ line, comment }, pattern] of patterns) {
    const content = lines[line - 1] ?? '';
    const start = content.lastIndexOf(comment);
    lines[line - 1] =
      `${content.slice(0, start)} kpt-set: ${pattern}${content.slice(start + comment.length)}`;
  }
  return lines.join('\n');
}

function definitionNamedBy(comment: string): Pick<OldMarker, 'name' | 'keys'> | undefined {
  const fields = parseJson(comment);
  const reference = stringAt(fields, '$ref');
  if (reference !== undefined) {
    const key = keyOfReference(reference);
    return { name: key.replace(/^io\.k8s\.cli\.\w+\./, ''), keys: [key] };
  }
  const name = stringAt(fields, '$kpt-set') ?? stringAt(fields, '$openapi');
  return name === undefined ? undefined : { name, keys: keysFor(name) };
}

function parseJson(text: string): Value | undefined {
  try {
    return JSON.parse(text) as Value;
  } catch {
    return undefined;
  }
}
