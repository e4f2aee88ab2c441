import type { KubeObject } from '../kubernetes/object.ts';
import { attemptOr } from '../support/diagnostic.ts';
import { readYaml } from '../yaml/read.ts';
import { textAt, textsOf, updateTrivia } from '../yaml/trivia.ts';
import {
  type Collection,
  type Value,
  entriesOf,
  isCollection,
  isMapping,
  mappingAt,
} from '../yaml/value.ts';
import type { KrmFunction } from './function.ts';
import { invalidConfig } from './shared/config.ts';

const KPT_ANNOTATION = /^(internal\.)?config\.kubernetes\.io/;

interface Setters {
  /** Names by value, the longest value first. */
  readonly scalars: ReadonlyMap<string, string>;
  /** Names by `contentOf` their list. */
  readonly lists: ReadonlyMap<string, string>;
}

/** Puts a marker on each field that holds a setter's value, for a later apply-setters to use. */
export const createSetters: KrmFunction = {
  scope: 'resource',
  run({ resources, config }) {
    const setters = settersOf(config);
    const values = [...setters.scalars.keys()].map((value) => value.replace(/[^\w]/g, '\\$&'));
    const anyValue = new RegExp(values.join('|') || '(?!)', 'g');
    const patternOf = (value: Value, text: string | undefined): string | undefined => {
      const list = Array.isArray(value) ? setters.lists.get(contentOf(value)) : undefined;
      if (list !== undefined) return `\${${list}}`;
      if (text === undefined || text.includes('\n')) return undefined;
      const pattern = text.replace(anyValue, (match) => `\${${setters.scalars.get(match) ?? ''}}`);
      return pattern === text ? undefined : pattern;
    };
    const mark = (parent: Collection, isAnnotations: boolean): void => {
      for (const [key, value] of entriesOf(parent)) {
        if (value === null || (isAnnotations && KPT_ANNOTATION.test(String(key)))) continue;
        const pattern = patternOf(value, textAt(parent, key));
        if (pattern !== undefined) updateTrivia(parent, key, { comment: ` kpt-set: ${pattern}` });
        if (isCollection(value)) mark(value, key === 'annotations');
      }
    };
    for (const { object } of resources) mark(object, false);
    return { resources };
  },
};

function settersOf(config: KubeObject | undefined): Setters {
  const entries = Object.entries(textsOf(mappingAt(config, 'data'))).sort(
    ([, a], [, b]) => b.length - a.length,
  );
  if (entries.length === 0)
    throw invalidConfig(
      'create-setters has no setters to create.',
      'Add "name: value" under data.',
    );
  const scalars = new Map<string, string>();
  const lists = new Map<string, string>();
  for (const [name, text] of entries) {
    const documents = attemptOr(undefined, () => readYaml(text, name));
    if (text.trim() === '' || !documents)
      throw invalidConfig(
        `the value of the setter "${name}" is empty, or is not valid YAML.`,
        'Give it the text or the list to look for.',
      );
    const value = documents[0]?.value;
    if (Array.isArray(value)) lists.set(contentOf(value), name);
    else if (!isMapping(value) && !scalars.has(text)) scalars.set(text, name);
  }
  return { scalars, lists };
}

/** Text that is equal for lists with the same items, in any order. */
function contentOf(list: Value[]): string {
  return JSON.stringify(list.map((_, index) => textAt(list, index) ?? '').sort());
}
