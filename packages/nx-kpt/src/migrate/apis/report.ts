import { count } from '../../support/words.ts';
import { type FieldPath, type Value, stringAt } from '../../yaml/value.ts';
import { type Remark, section } from '../remarks.ts';
import type { Drafts, Part } from './drafts.ts';

export interface MigrationReport {
  /** How many objects were converted, not counting patches. */
  readonly converted: number;
  readonly toCheck: readonly Remark[];
  readonly leftAlone: readonly Remark[];
}

/** Remarks whose lines are known only once the files have been rewritten. */
export class Remarks {
  readonly #drafts: Drafts;
  readonly #pending: (() => Remark)[] = [];

  constructor(drafts: Drafts) {
    this.#drafts = drafts;
  }

  add(part: Part<Value>, path: FieldPath, text: string): void {
    const [kind, name] = [stringAt(part.value, 'kind'), stringAt(part.value, 'metadata', 'name')];
    const subject = kind && name ? `${kind} ${name}: ` : '';
    this.#pending.push(() => ({ at: this.#drafts.locate(part, path), text: subject + text }));
  }

  list(): Remark[] {
    return this.#pending.map((locate) => locate());
  }
}

export function describeReport({ converted, toCheck, leftAlone }: MigrationReport): string {
  return [
    `Converted ${count(converted, 'object')} to current API versions.`,
    ...section('Check these choices:', toCheck),
    ...section('Left alone, to convert by hand:', leftAlone),
    '',
  ].join('\n');
}
