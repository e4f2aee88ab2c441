// Use the browser build: it is the same parser compiled without object spread, which halves its
// time on small files under Node 20.
import { EVENT_ID, type Event, YAMLException, parseEvents } from 'js-yaml/browser';
import { DiagnosticError } from '../support/diagnostic.ts';
import { PaddedText } from './padded-text.ts';
import type { Source } from './source.ts';

export const MAX_DEPTH = 200;
export const TOO_DEEP = `nesting is deeper than the limit of ${MAX_DEPTH} levels`;
/** The parser counts levels in its own way, so its limit only guards the stack. */
const PARSER_DEPTH = 2 * MAX_DEPTH;
/** Keys, values and collections in one file. Ordinary manifests have this many in about 50 MB. */
const MAX_NODES = 2_000_000;
/** Each correction parses its document again. This many characters take a few seconds. */
const MAX_REPARSED_CHARACTERS = 500_000_000;

const DOCUMENT_START = /^(?:%.*\r?\n)*---(?!\S)/gm;

/**
 * The parser's events for a file, with offsets into its text. Besides YAML 1.2 it takes the looser
 * spacing that libyaml allows, since kubectl and kpt do.
 */
export function parseYaml(source: Source): Event[] {
  const events = tryParse(source.text, source);
  if (!(events instanceof YAMLException)) return events;

  const starts = [0, ...Array.from(source.text.matchAll(DOCUMENT_START), ({ index }) => index)];
  let count = 0;
  return starts.flatMap((start, index) => {
    const document = parseLoosely(source, start, starts[index + 1]);
    count += document.filter(({ type }) => type !== EVENT_ID.POP).length;
    if (count > MAX_NODES) throw tooManyNodes(source);
    return document;
  });
}

/** Parses one document, adding to a copy of it the spaces that the parser finds missing. */
function parseLoosely(source: Source, start: number, end: number | undefined): Event[] {
  const copy = new PaddedText(source.text.slice(start, end), start);
  for (let reparsed = 0; ; reparsed += copy.text.length) {
    const result = tryParse(copy.text, source);
    if (!(result instanceof YAMLException)) return result.map((event) => copy.restore(event));

    const { reason, mark } = result;
    const position = mark?.position ?? 0;
    const offset = copy.originalOffset(position);
    if (reason.includes('maxDepth')) throw source.tooLarge(offset, TOO_DEEP);
    if (reparsed > MAX_REPARSED_CHARACTERS)
      throw source.invalid(offset, 'too many lines in brackets or quotes lack indentation');
    if (copy.correct(reason, position)) continue;
    // A bracket or quote that is never closed is best reported near where it was opened.
    const at = reason.startsWith('unexpected end') ? (copy.lastIndentedRun ?? offset) : offset;
    // Drop the parser's quotation of the line, as that may be a Secret's value.
    throw source.invalid(at, reason.replace(/(: | "!).*/s, ''));
  }
}

function tryParse(text: string, source: Source): Event[] | YAMLException {
  try {
    return parseEvents(text, {
      maxDepth: text.length > MAX_NODES ? nodeCounter(source) : PARSER_DEPTH,
    });
  } catch (error) {
    if (error instanceof YAMLException) return error;
    throw error;
  }
}

/**
 * A depth limit that also counts nodes. The parser has no other way to be stopped before its events
 * fill the memory, but it reads this limit at each node (twice for a scalar on a line of its own).
 */
function nodeCounter(source: Source): number {
  let nodes = 0;
  const valueOf = (): number => {
    if (++nodes > MAX_NODES) throw tooManyNodes(source);
    return PARSER_DEPTH;
  };
  return { valueOf } as number;
}

function tooManyNodes({ file }: Source): DiagnosticError {
  return new DiagnosticError(
    'yaml-limit',
    `the file has more than the limit of ${MAX_NODES} nodes.`,
    { at: { file }, remedy: 'Split it, or list it in .krmignore if it holds no resources.' },
  );
}
