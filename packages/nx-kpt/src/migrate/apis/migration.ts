import type { FieldPath, Mapping, Value } from '../../yaml/value.ts';
import type { Upgrade } from './convert.ts';
import type { Drafts, Part } from './drafts.ts';

/** A whole object in the sources. */
export interface SourceObject extends Part {
  /** As they were before the migration. An item of a typed list has those of the list. */
  readonly apiVersion: string;
  readonly kind: string;
  readonly original: Mapping;
  /** The list that holds it, where that is of one kind, such as a RoleList. */
  readonly list?: Mapping;
  /** Set once the object has been converted. */
  upgrade?: Upgrade;
}

/** What all the steps of one migration share. */
export interface Migration {
  readonly drafts: Drafts;
  readonly minorVersion: number;
  /** Whether a file is one of those that the user asked to have converted. */
  isInFolder(file: string): boolean;
  /** Lists something that needs converting and was not. */
  leave(part: Part<Value>, path: FieldPath, reason: string): void;
  /** Lists a choice that the user should check. */
  note(part: Part<Value>, path: FieldPath, text: string): void;
}
