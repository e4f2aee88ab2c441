import type { FieldPath, Mapping } from '../../yaml/value.ts';

/** How one kind's fields change on the way to its stable API version. */
export interface Conversion {
  /** Changes everything but `apiVersion`. */
  convert(object: Mapping, context: Context): void;
  /** Tells an object from a patch where no kustomization says which it is. */
  isWhole?(object: Mapping): boolean;
  /** Why an object or a patch has no safe conversion, if it has none. */
  refuse?(object: Mapping, context: Context): string | undefined;
  /** Fields that move, for the paths in kustomize's files. */
  readonly moves?: (from: string) => readonly Move[];
}

/** A pattern over a path that is written with slashes, and what to put in place of its match. */
export type Move = readonly [pattern: RegExp, replacement: string];

export interface Context {
  /** The API version that the object was written for. */
  readonly from: string;
  /**
   * A `patch` holds only what differs from its object, so it must gain no defaults. A `fragment` is
   * the value of a JSON patch's operation, alone in an otherwise empty object.
   */
  readonly role: 'object' | 'patch' | 'fragment';
  /** What a patch applies to, as it was before this migration, if that is in the workspace. */
  readonly patched?: Mapping;
  /** In how many of its builds kustomize adds to an object's selector. */
  readonly selectorIsSupplied?: 'always' | 'sometimes';
  /** Tells the user of a choice to check, in whole sentences. */
  note(path: FieldPath, text: string): void;
}
