import {
  type AliasEvent,
  COLLECTION_STYLE,
  EVENT_ID,
  type Event,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
  getScalarValue,
} from 'js-yaml/browser';
import { Comments } from './comments.ts';
import { MAX_DEPTH, TOO_DEEP } from './parse.ts';
import { readPlain } from './scalar.ts';
import type { Source } from './source.ts';
import type { NodeEvent } from './syntax.ts';
import {
  type SourceTrivia,
  clone,
  copyField,
  setTrivia,
  triviaAt,
  updateTrivia,
} from './trivia.ts';
import {
  type Collection,
  type Key,
  type Mapping,
  type Value,
  entriesOf,
  isMapping,
  put,
} from './value.ts';

export interface YamlDocument {
  value: Value;
  /** Its position among the file's documents, empty ones included. */
  readonly index: number;
  readonly line: number;
}

interface Anchor {
  readonly value: Value;
  readonly trivia: SourceTrivia | undefined;
  /** The number of nodes that an alias of this anchor adds. */
  readonly nodes: number;
  readonly characters: number;
}

const MAX_ALIASED_NODES = 1_000_000;
const MAX_ALIASED_MEGABYTES = 64;
const TYPED_TAG = /^!!(int|float|bool|null)$/;
const QUOTED: SourceTrivia = Object.freeze({ quoted: true });

/** Builds data and its trivia from the parser's events, in one pass. */
export class Composer {
  readonly #source: Source;
  readonly #text: string;
  readonly #allowDuplicateKeys: boolean;
  readonly #events: readonly Event[];
  readonly #comments: Comments;
  readonly #anchors = new Map<string, Anchor>();
  #position = 0;
  /** Where the last token ended. */
  #offset = 0;
  #depth = 0;
  #flowDepth = 0;
  #aliasedNodes = 0;
  #aliasedCharacters = 0;

  constructor(source: Source, events: readonly Event[], allowDuplicateKeys: boolean) {
    this.#allowDuplicateKeys = allowDuplicateKeys;
    this.#source = source;
    this.#text = source.text;
    this.#events = events;
    this.#comments = new Comments(source);
  }

  documents(): YamlDocument[] {
    const documents: YamlDocument[] = [];
    for (let index = 0; this.#events[this.#position++]; index++) {
      this.#anchors.clear();
      const holder: Value[] = [];
      let line = 1;
      for (let event; (event = this.#next());) {
        ({ line } = this.#source.locate(Math.max(startOf(event), this.#offset)));
        this.#field(holder, 0, event);
      }
      const [value = null] = holder;
      if (value !== null) documents.push({ value, index, line });
    }
    return documents;
  }

  /** The next node of the open collection or document, if it has one. */
  #next(): NodeEvent | undefined {
    const event = this.#events[this.#position++];
    return event?.type === EVENT_ID.POP ? undefined : (event as NodeEvent | undefined);
  }

  #field(parent: Collection, key: Key, event: NodeEvent): void {
    if (event.type === EVENT_ID.ALIAS) {
      this.#alias(parent, key, event);
      return;
    }
    const nodesBefore = this.#position + this.#aliasedNodes;
    const charactersBefore = this.#offset + this.#aliasedCharacters;
    if (event.type === EVENT_ID.SCALAR) this.#scalar(parent, key, event);
    else this.#collection(parent, key, event);

    if (event.anchorStart === -1) return;
    this.#anchors.set(this.#text.slice(event.anchorStart, event.anchorEnd), {
      value: (parent as Mapping)[key] ?? null,
      trivia: triviaAt(parent, key),
      nodes: this.#position + this.#aliasedNodes - nodesBefore + 1,
      characters: this.#offset + this.#aliasedCharacters - charactersBefore,
    });
  }

  #alias(parent: Collection, key: Key, event: AliasEvent): void {
    const anchor = this.#anchors.get(this.#text.slice(event.anchorStart, event.anchorEnd));
    if (!anchor)
      this.#fail(
        event,
        'the alias has no anchor before it, or is inside it (quote text that starts with *)',
      );
    this.#aliasedNodes += anchor.nodes;
    this.#aliasedCharacters += anchor.characters;
    if (this.#aliasedNodes > MAX_ALIASED_NODES) {
      this.#refuse(event, `aliases expand to more than the limit of ${MAX_ALIASED_NODES} nodes`);
    }
    if (this.#aliasedCharacters > MAX_ALIASED_MEGABYTES * 2 ** 20) {
      this.#refuse(event, `aliases expand to more than the limit of ${MAX_ALIASED_MEGABYTES} MB`);
    }
    if (this.#depth + depthOf(anchor.value) > MAX_DEPTH) this.#refuse(event, TOO_DEEP);
    put(parent, key, clone(anchor.value));
    // Copy the anchor's marker, so that the alias follows the setter too.
    setTrivia(parent, key, anchor.trivia);
    this.#offset = event.anchorEnd;
  }

  #scalar(parent: Collection, key: Key, event: ScalarEvent): void {
    const text = getScalarValue(this.#text, event);
    const quoted =
      event.tagStart === -1
        ? event.style !== SCALAR_STYLE.PLAIN
        : !TYPED_TAG.test(this.#text.slice(event.tagStart, event.tagEnd));
    const value = put(parent, key, quoted ? text : readPlain(text));

    const comment = this.#commentOn(event, parent);
    if (comment) setTrivia(parent, key, Object.assign(comment, { quoted }));
    else if (quoted) setTrivia(parent, key, QUOTED);
    if (value !== null && text !== String(value)) updateTrivia(parent, key, { literal: text });
    this.#offset = Math.max(this.#offset, event.valueEnd);
  }

  #commentOn(event: ScalarEvent, parent: Collection): SourceTrivia | undefined {
    const isBlock =
      event.style === SCALAR_STYLE.LITERAL_BLOCK || event.style === SCALAR_STYLE.FOLDED_BLOCK;
    if (!isBlock && event.valueEnd !== -1) return this.#comments.afterScalar(event.valueEnd);
    if (!Array.isArray(parent)) return this.#comments.afterKey(this.#offset);
    return isBlock ? this.#comments.afterDash(this.#offset, event.valueStart) : undefined;
  }

  #collection(parent: Collection, key: Key, event: MappingEvent | SequenceEvent): void {
    const isFlow = event.style === COLLECTION_STYLE.FLOW;
    let comment = Array.isArray(parent) ? undefined : this.#comments.afterKey(this.#offset);
    if (isFlow) {
      this.#flowDepth += 1;
      this.#offset = event.start;
    }
    if (++this.#depth > MAX_DEPTH) this.#refuse(event, TOO_DEEP);
    put(parent, key, event.type === EVENT_ID.MAPPING ? this.#mapping() : this.#sequence());
    this.#depth -= 1;
    if (isFlow && --this.#flowDepth === 0) comment ??= this.#comments.afterFlow(this.#offset);
    if (comment) setTrivia(parent, key, comment);
  }

  #sequence(): Value[] {
    const items: Value[] = [];
    for (let event; (event = this.#next());) {
      const above = this.#commentsAbove(event);
      this.#field(items, items.length, event);
      if (above !== undefined) updateTrivia(items, items.length - 1, { above });
    }
    return items;
  }

  #mapping(): Mapping {
    const mapping: Mapping = {};
    let merged: Value[] | undefined;
    for (let keyEvent; (keyEvent = this.#next());) {
      const above = this.#commentsAbove(keyEvent);
      const key = this.#key(keyEvent);
      const event = this.#next() as NodeEvent;
      const isPlain = keyEvent.type === EVENT_ID.SCALAR && keyEvent.style === SCALAR_STYLE.PLAIN;
      if (isPlain && key.startsWith('\ufeff'))
        this.#fail(keyEvent, 'a key starts with a byte-order mark');
      if (isPlain && key === '<<') {
        merged ??= [];
        this.#field(merged, merged.length, event);
        if (!merged.flat().every(isMapping))
          this.#fail(keyEvent, 'only mappings can be merged with <<');
        continue;
      }
      if (Object.hasOwn(mapping, key)) {
        if (!this.#allowDuplicateKeys) this.#fail(keyEvent, `the key "${key}" appears twice`);
        setTrivia(mapping, key, undefined);
      }
      this.#field(mapping, key, event);
      if (above !== undefined) updateTrivia(mapping, key, { above });
    }
    for (const source of (merged?.flat() ?? []) as Mapping[]) {
      for (const [key] of entriesOf(source))
        if (!Object.hasOwn(mapping, key)) copyField(source, key, mapping);
    }
    return mapping;
  }

  /** Keys stay as they are written, so that a field named `y` or `on` keeps its name. */
  #key(event: NodeEvent): string {
    if (event.type === EVENT_ID.SCALAR && event.anchorStart === -1) {
      this.#offset = Math.max(this.#offset, event.valueEnd);
      return getScalarValue(this.#text, event);
    }
    const holder: Value[] = [];
    this.#field(holder, 0, event);
    const [key = null] = holder;
    return typeof key === 'object' ? this.#fail(event, 'a key must be text') : String(key);
  }

  #commentsAbove(event: NodeEvent): string | undefined {
    const start = startOf(event);
    const above = this.#comments.between(this.#offset, Math.max(start, this.#offset));
    if (above !== undefined) this.#offset = start;
    return above;
  }

  #fail(event: NodeEvent, reason: string): never {
    throw this.#source.invalid(startOf(event) === -1 ? this.#offset : startOf(event), reason);
  }

  #refuse(event: NodeEvent, reason: string): never {
    throw this.#source.tooLarge(startOf(event), reason);
  }
}

function depthOf(value: Value | undefined): number {
  if (value === null || typeof value !== 'object') return 0;
  return (
    1 + Object.values(value).reduce<number>((deepest, item) => Math.max(deepest, depthOf(item)), 0)
  );
}

function startOf(event: NodeEvent): number {
  if (event.type === EVENT_ID.SCALAR) return event.valueStart;
  return event.type === EVENT_ID.ALIAS ? event.anchorStart : event.start;
}
