import { triviaAt, textAt } from '../../yaml/trivia.ts';
import { type Key, type Value, isMapping, valueAt } from '../../yaml/value.ts';
import type { KeyOf } from './pairing.ts';

export interface Item {
  readonly list: Value[];
  readonly index: number;
  readonly value: Value;
}

/** How the items of one list are told apart. */
export interface ListKeys {
  /** Whether every item has a key, so that the list is a set of named things. */
  readonly keyed: boolean;
  /** Two items that agree in one of these are one item, whoever added them. */
  readonly identities: readonly KeyOf<Item>[];
  /** Further keys, which recognise an item whose main key was edited. */
  readonly hints: readonly KeyOf<Item>[];
  /** Whether an item that takes the place of another is an edit of it. */
  readonly positional: boolean;
}

/** Kubernetes' merge keys other than `name`, by the list's field. */
const MERGE_KEYS = new Map<Key | undefined, readonly string[]>([
  ['ports', ['containerPort', 'port']],
  ['volumeMounts', ['mountPath']],
  ['volumeDevices', ['devicePath']],
  ['hostAliases', ['ip']],
  ['conditions', ['type']],
  ['topologySpreadConstraints', ['topologyKey']],
  ['ownerReferences', ['uid']],
]);

/** Functions for which each key of an inline config is a setting of its own. */
const MERGEABLE_CONFIGS = new Set([
  'apply-setters',
  'set-annotations',
  'set-labels',
  'set-namespace',
]);

export function keysFor(field: Key | undefined, items: readonly Item[]): ListKeys {
  const allHave = (...keys: string[]): boolean =>
    items.every((item) => keys.some((key) => fieldOf(item, key) !== undefined));

  if ((field === 'mutators' || field === 'validators') && allHave('image', 'exec')) {
    const withConfig: KeyOf<Item> = (item) =>
      JSON.stringify([functionOf(item), configSourceOf(item)]);
    return {
      keyed: true,
      identities: [namedStep, equivalentStep],
      hints: [nameOf, withConfig, functionOf],
      positional: false,
    };
  }
  // A selector's `name` is one of its criteria, and does not identify it.
  if (field === 'selectors' || field === 'exclude') {
    return { keyed: false, identities: [], hints: [], positional: true };
  }
  const key = [...(MERGE_KEYS.get(field) ?? []), 'name'].find((candidate) => allHave(candidate));
  if (key === undefined) {
    const identities = field === 'args' || field === 'command' ? [flagOf] : [];
    return { keyed: false, identities, hints: [], positional: true };
  }
  const identity: KeyOf<Item> = (item) => fieldOf(item, key);
  if (field === 'ports') {
    const withProtocol: KeyOf<Item> = (item) =>
      [identity(item), fieldOf(item, 'protocol') ?? 'TCP'].join();
    return { keyed: true, identities: [withProtocol, nameOf], hints: [identity], positional: true };
  }
  const hints = [nameOf, ({ value }: Item) => markerAt(value, key)];
  return { keyed: true, identities: [identity], hints, positional: false };
}

/** A field's setter marker, which identifies it whatever value the setter gives it. */
export function markerAt(mapping: Value | undefined, key: string): string | undefined {
  const comment = isMapping(mapping) ? triviaAt(mapping, key)?.comment : undefined;
  return comment?.includes('kpt-set:') ? comment.trim() : undefined;
}

function fieldOf({ value }: Item, key: string): string | undefined {
  return isMapping(value) ? textAt(value, key) : undefined;
}

function nameOf(item: Item): string | undefined {
  return fieldOf(item, 'name');
}

function namedStep(item: Item): string | undefined {
  const name = nameOf(item);
  return name === undefined ? undefined : JSON.stringify([name, selectionOf(item)]);
}

/** A key that is equal for two steps that can be merged without changing what either does. */
function equivalentStep(item: Item): string {
  const name = functionOf(item);
  const inline = MERGEABLE_CONFIGS.has(name) ? undefined : contentAt(item, 'configMap');
  return JSON.stringify([name, configSourceOf(item), inline, selectionOf(item)]);
}

function configSourceOf(item: Item): unknown[] {
  return [contentAt(item, 'configPath'), contentAt(item, 'configRef')];
}

/** What decides which resources a step is run on. */
function selectionOf(item: Item): unknown[] {
  return ['selectors', 'exclude', 'when', 'condition'].map((key) => contentAt(item, key));
}

/** A field as text that does not depend on the order of its keys. */
function contentAt({ value }: Item, key: string): string | undefined {
  return JSON.stringify(valueAt(value, key), (_key, field: Value) =>
    isMapping(field)
      ? Object.fromEntries(Object.entries(field).sort(([a], [b]) => a.localeCompare(b)))
      : field,
  );
}

/** A pipeline's function, whatever its registry and version. */
function functionOf(item: Item): string {
  return fieldOf(item, 'image')?.replace(/^.*\/|[:@].*$/g, '') ?? fieldOf(item, 'exec') ?? '';
}

/** `--port=80` and `--port=81` are one argument, and so are the values after a `--port`. */
function flagOf({ list, index, value }: Item): string | undefined {
  if (typeof value === 'string' && value.startsWith('-')) return value.split('=')[0];
  const previous = list[index - 1];
  return typeof previous === 'string' && /^-[^=]+$/.test(previous) ? `${previous} ` : undefined;
}
