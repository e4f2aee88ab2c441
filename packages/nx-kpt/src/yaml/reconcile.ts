import { refersTo } from './aliases.ts';
import { type Slot, align, same, sameField, sameShape } from './compare.ts';
import { Splices } from './splices.ts';
import { type SyntaxField, type SyntaxNode, fieldsByKey, isEmptyNode } from './syntax.ts';
import { copyField, hasComments, textAt, triviaAt, updateTrivia } from './trivia.ts';
import { type Key, type Value, entriesOf, isCollection, valueAt } from './value.ts';
import { writeField, writeInline, writeYaml } from './write.ts';

interface ReconcileOptions {
  readonly json: boolean;
  /** Whether to spell out an alias whose value must change. */
  readonly expandAliases: boolean;
  /** The anchors that the edit takes out. Their aliases are spelled out in any case. */
  readonly lostAnchors: readonly string[];
}

/** Finds the smallest splices that make a text, which reads as `before`, read as `after`. */
export class Reconciler {
  readonly #splices: Splices;
  readonly #options: ReconcileOptions;

  constructor(text: string, options: ReconcileOptions) {
    this.#splices = new Splices(text);
    this.#options = options;
  }

  result(): string {
    return this.#splices.apply();
  }

  document(node: SyntaxNode | undefined, before: Value, after: Value): void {
    if (!node || !isCollection(after) || same(before, after)) return;
    if (this.#within(node, before, after)) return;
    const text = this.#options.json ? JSON.stringify(after, null, 2) : writeYaml(after).trimEnd();
    this.#splices.replace(node.start, node.end, text);
  }

  /** Edits a collection field by field. Returns false when it must be written anew instead. */
  #within(node: SyntaxNode, before: Value | undefined, after: Value | undefined): boolean {
    if (!node.fields || !isCollection(before) || !isCollection(after)) return false;
    if (Array.isArray(before) !== Array.isArray(after)) return false;
    const pairs = align(before, after);
    const kept = new Map(pairs.map(([to, from]) => [from, to]));
    const removed = entriesOf(before).filter(([key]) => !kept.has(key));
    const written = fieldsByKey(node);

    const sameKeys = removed.length === 0 && !kept.has(undefined);
    if (node.flow ? !sameKeys : pairs.length === 0) return false;
    // In brackets, a key may have no colon after which to put a new value.
    const gainsValue = ([key, field]: [Key, SyntaxField]): boolean =>
      isEmptyNode(field.node) && !sameField([before, key], [after, key]);
    if (node.flow && [...written].some(gainsValue)) return false;
    // Text that is written between brackets has no place for comments.
    if (node.flow && hasComments(after) && !sameShape(before, after)) return false;
    if (refersTo(written.get('<<')?.node, this.#options.lostAnchors)) return false;
    // A key that a merge brings in cannot be taken out, but its anchor may be losing it too.
    if (removed.some(([key]) => !written.has(key)) && this.#options.expandAliases) return false;

    let previous: SyntaxField | undefined;
    const leading: Key[] = [];
    for (const [to, from] of pairs) {
      const field = from === undefined ? undefined : written.get(from);
      if (field && from !== undefined) {
        this.#field(field, [before, from], [after, to], node.flow ?? false);
        previous = field;
        continue;
      }
      if (from !== undefined && sameField([before, from], [after, to])) continue;
      if (written.has('<<') && !this.#options.expandAliases) continue;
      if (node.flow) return false;
      if (previous) this.#insertAfter(previous, [after, to]);
      else leading.push(to);
    }
    const dropped = new Set(removed.flatMap(([key]) => written.get(key) ?? []));
    const [firstKey = ''] = written.keys();
    // The comments above the first field stay in the text, even where they move with its value.
    const heading = triviaAt(before, firstKey)?.above;
    const slotOf = (key: Key): Slot =>
      triviaAt(after, key)?.above === heading ? withoutCommentsAbove([after, key]) : [after, key];
    this.#removeAndLead(node.fields, dropped, leading.map(slotOf));
    return true;
  }

  #field(field: SyntaxField, before: Slot, after: Slot, inBrackets: boolean): void {
    const { node } = field;
    const { expandAliases, lostAnchors } = this.#options;
    const mayStay = sameField(before, after) || (node.kind === 'alias' && !expandAliases);
    if (mayStay && !refersTo(node, lostAnchors)) return;
    const value = valueAt(...after);

    if (this.#within(node, valueAt(...before), value)) {
      this.#comment(node.flow ? node.end : field.afterIndicator, before, after);
    } else if (inBrackets || staysInline(node, value)) {
      const unchanged =
        node.kind !== 'alias' &&
        !isCollection(value) &&
        value === valueAt(...before) &&
        textAt(...before) === textAt(...after);
      if (!unchanged) this.#splices.replaceValue(node, this.#inline(node, after, inBrackets));
      this.#comment(node.end, before, after);
    } else {
      const end = this.#splices.endOfLine(field.node.end);
      const text = this.#block(field, withoutCommentsAbove(after)).trimStart();
      this.#splices.replace(
        field.start,
        end,
        keepAnchor(text, node, this.#splices.indentAt(field.start)),
      );
    }
  }

  #inline(node: SyntaxNode, after: Slot, inBrackets: boolean): string {
    const value = valueAt(...after);
    if (this.#options.json) return JSON.stringify(value);
    const keepsSingleQuotes = node.kind === 'single-quoted' && triviaAt(...after)?.quoted;
    if (keepsSingleQuotes && typeof value === 'string' && /^[ -~]*$/.test(value)) {
      return `'${value.replaceAll("'", "''")}'`;
    }
    return writeInline(...after, inBrackets);
  }

  #comment(from: number, before: Slot, after: Slot): void {
    const comment = triviaAt(...after)?.comment;
    if (!this.#options.json && comment !== triviaAt(...before)?.comment)
      this.#splices.setComment(from, comment);
  }

  #insertAfter(field: SyntaxField, slot: Slot): void {
    const end = this.#splices.endOfLine(field.node.end);
    this.#splices.replace(end, end, `\n${this.#block(field, slot)}`);
  }

  /** Removes fields, and puts new ones before the first that stays, even on a dash's line. */
  #removeAndLead(
    fields: readonly SyntaxField[],
    dropped: ReadonlySet<SyntaxField>,
    leading: readonly Slot[],
  ): void {
    const [first] = fields;
    if (!first) return;
    const indent = this.#splices.indentAt(first.start);
    const lead = leading
      .map((slot) => this.#block(first, slot))
      .join('\n')
      .trimStart();
    const endOf = (field: SyntaxField): number => this.#splices.endOfLine(field.node.end);
    const firstKept = fields.findIndex((field) => !dropped.has(field));
    const lastLeading = fields[(firstKept === -1 ? fields.length : firstKept) - 1];

    if (!lastLeading) {
      if (lead) this.#splices.replace(first.start, first.start, `${lead}\n${indent}`);
    } else if (lead) {
      this.#splices.replace(first.start, endOf(lastLeading), lead);
    } else {
      this.#splices.replace(first.start, this.#splices.nextToken(endOf(lastLeading)), '');
    }
    if (firstKept === -1) return;
    for (const [position, field] of fields.entries()) {
      const previous = fields[position - 1];
      if (previous && position > firstKept && dropped.has(field)) {
        this.#splices.replace(endOf(previous), endOf(field), '');
      }
    }
  }

  #block(sibling: SyntaxField, slot: Slot): string {
    return writeField(...slot, this.#splices.indentAt(sibling.start)).slice(0, -1);
  }
}

/** Whether a new value can take the place of a node's text, with the rest of its line unchanged. */
function staysInline(node: SyntaxNode, value: Value | undefined): boolean {
  if (node.fields)
    return (
      node.flow === true && node.fields.length > 0 && isCollection(value) && !hasComments(value)
    );
  const isOneLine = !isCollection(value) && !String(value).includes('\n');
  return isOneLine && node.kind !== 'block-scalar' && !isEmptyNode(node) && !node.isTagged;
}

/** Drops the comments above a rewritten field from its trivia, since the text still has them. */
function withoutCommentsAbove([parent, key]: Slot): Slot {
  const slot: Slot = Array.isArray(parent) ? [[], 0] : [{}, key];
  copyField(parent, key, ...slot);
  updateTrivia(...slot, { above: undefined });
  return slot;
}

/** Puts the anchor of a rewritten field back after its key or dash, as aliases need it. */
function keepAnchor(field: string, { anchor }: SyntaxNode, indent: string): string {
  if (anchor === undefined) return field;
  const collectionOnDash = /^- (?=\S+:\s|- )/;
  return collectionOnDash.test(field)
    ? `- &${anchor}\n${indent}  ${field.slice(2)}`
    : field.replace(/^-(?=\s)|:(?=\s)/, (indicator) => `${indicator} &${anchor}`);
}
