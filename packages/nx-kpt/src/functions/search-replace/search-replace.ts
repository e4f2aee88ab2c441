import { posix } from 'node:path';
import type Picomatch from 'picomatch';
import type { KubeObject, Resource } from '../../kubernetes/object.ts';
import { asObject } from '../../package/resources.ts';
import { lazyLibrary } from '../../support/library.ts';
import { didYouMean } from '../../support/words.ts';
import type { Slot } from '../../yaml/compare.ts';
import { textAt, textsOf, updateTrivia } from '../../yaml/trivia.ts';
import {
  type Collection,
  type FieldPath,
  type Mapping,
  entriesOf,
  formatPath,
  isCollection,
  listAt,
  mappingAt,
  valueAt,
} from '../../yaml/value.ts';
import type { FunctionResult, KrmFunction } from '../function.ts';
import { invalidConfig } from '../shared/config.ts';
import { ensureMappingAt, putKeepingQuotes } from '../shared/fields.ts';
import { type Matcher, compileRegex } from '../shared/regex.ts';
import { matchesPath } from './path.ts';

const picomatch = lazyLibrary<typeof Picomatch>('picomatch');

/** A setting that is not given is empty. */
interface Search {
  readonly byPath: string;
  readonly byFilePath: string;
  readonly byValue: string;
  readonly byRegex: Matcher | undefined;
  readonly putValue: string;
  readonly putComment: string;
}

const SETTINGS = ['by-value', 'by-value-regex', 'by-path', 'put-value', 'put-comment'];

export const searchReplaceV01 = searchReplace(SETTINGS);
export const searchReplaceV02 = searchReplace([...SETTINGS, 'by-file-path']);

function searchReplace(settings: readonly string[]): KrmFunction {
  return {
    scope: 'resource',
    run({ resources, config, directory, packageOf }) {
      const search = searchOf(config, settings);
      const matchesFile = picomatch()(search.byFilePath || '**', { dot: true, nonegate: true });
      const results = resources
        .filter(({ file }) => matchesFile(posix.relative(packageOf?.(file) ?? directory, file)))
        .flatMap((resource) => searchIn(resource, search));
      for (const { object } of resources) asObject(object);
      return { resources, results };
    },
  };
}

function searchOf(config: KubeObject | undefined, settings: readonly string[]): Search {
  const data = textsOf(mappingAt(config, 'data'));
  const unknown = Object.keys(data).find((key) => !settings.includes(key));
  if (unknown !== undefined) {
    throw invalidConfig(
      `this version of search-replace has no setting "${unknown}".`,
      `${didYouMean(unknown, settings)}It has ${settings.join(', ')}.`,
    );
  }
  const { 'by-value': byValue = '', 'by-value-regex': regex } = data;
  if (byValue && regex) {
    throw invalidConfig(
      'search-replace has both by-value and by-value-regex.',
      'Remove one of them.',
    );
  }
  return {
    byPath: data['by-path'] ?? '',
    byFilePath: data['by-file-path'] ?? '',
    byValue,
    byRegex: regex ? compileRegex(regex) : undefined,
    putValue: data['put-value'] ?? '',
    putComment: data['put-comment'] ?? '',
  };
}

/** Changes what matches. A search that puts nothing lists the fields that it finds instead. */
function searchIn(resource: Resource, search: Search): FunctionResult[] {
  const { byPath, byValue, byRegex, putValue, putComment } = search;
  const keys = byPath.split('.');
  if (putValue && !byValue && !byRegex && keys.every((key) => /^[^*[]+$/.test(key))) {
    // With only by-path and put-value, and no wildcard, a missing field is created.
    const descend = (parent: Mapping, key: string): Mapping =>
      ensureMappingAt(resource, [parent, key]);
    putKeepingQuotes(
      [keys.slice(0, -1).reduce(descend, resource.object), keys.at(-1) ?? ''],
      putValue,
    );
    return [];
  }

  const results: FunctionResult[] = [];
  for (const [slot, fieldPath] of fieldsBelow(resource.object, [])) {
    const path = formatPath(fieldPath);
    if (byPath ? !matchesPath(path, byPath) : !byValue && !byRegex) continue;
    const text = textAt(...slot);
    if (text === undefined) {
      const isListField = typeof slot[1] === 'string' && listAt(...slot).length > 0;
      if (byPath && putComment && isListField) comment(slot, putComment);
      continue;
    }
    const groups = byRegex?.(text);
    if (byRegex ? !groups : byValue && text !== byValue) continue;
    if (putComment) comment(slot, fill(putComment, groups));
    if (putValue) putKeepingQuotes(slot, fill(putValue, groups));
    if (!putComment && !putValue)
      results.push({ severity: 'info', message: `${path} matches.`, at: resource });
  }
  return results;
}

function* fieldsBelow(parent: Collection, path: FieldPath): Generator<[Slot, FieldPath]> {
  for (const [key] of entriesOf(parent)) {
    yield [
      [parent, key],
      [...path, key],
    ];
    const value = valueAt(parent, key);
    if (isCollection(value)) yield* fieldsBelow(value, [...path, key]);
  }
}

function comment(slot: Slot, text: string): void {
  updateTrivia(...slot, { comment: text.replace(/^#? ?/, ' ').replaceAll('\n', ' ') });
}

/** Puts the groups that by-value-regex captured in the place of `${1}`, `${2}` and so on. */
function fill(pattern: string, groups: readonly string[] | undefined): string {
  if (!groups) return pattern;
  return pattern.replace(/\$\{(\d+)\}/g, (reference, number: string) => {
    const group = number === '0' ? undefined : groups[Number(number)];
    if (group !== undefined) return group;
    throw invalidConfig(
      `by-value-regex has no group for ${reference}.`,
      'Number the groups from 1, by their opening parentheses.',
    );
  });
}
