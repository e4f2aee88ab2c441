import type { Diagnostic } from '../../support/diagnostic.ts';
import { count } from '../../support/words.ts';
import { type FieldPath, type Value, stringAt } from '../../yaml/value.ts';
import { type ListName, reportEntry, section } from '../report.ts';
import type { Drafts, Part } from './drafts.ts';

export interface MigrationReport {
  /** How many objects were converted, not counting patches. */
  readonly converted: number;
  readonly toCheck: readonly Diagnostic[];
  readonly leftAlone: readonly Diagnostic[];
}

/** An entry of the report. Call it once the files have been rewritten, when its line is known. */
export type PendingEntry = (list: ListName, drafts: Drafts) => Diagnostic;

export function pendingEntry(part: Part<Value>, path: FieldPath, text: string): PendingEntry {
  const [kind, name] = [stringAt(part.value, 'kind'), stringAt(part.value, 'metadata', 'name')];
  const subject = kind && name ? `${kind} ${name}: ` : '';
  return (list, drafts) => reportEntry(list, drafts.locate(part, path), subject + text);
}

export function describeReport({ converted, toCheck, leftAlone }: MigrationReport): string {
  return [
    `Converted ${count(converted, 'object')} to current API versions.`,
    ...section('Check these choices:', toCheck),
    ...section('Left alone, to convert by hand:', leftAlone),
    '',
  ].join('\n');
}
