import type { Location } from '../../support/diagnostic.ts';

/** Three versions of one thing: as it was last pulled, as it is here, and as upstream has it now. */
export interface Sides<T> {
  readonly base: T;
  readonly local: T;
  readonly upstream: T;
}

export type Side = 'local' | 'upstream';

/** One place that both sides changed, each in its own way. */
export interface Conflict {
  /** Finds the line on demand, since that takes a second parse and few conflicts are shown. */
  readonly locate: () => Location;
  /** The resource and field, or the lines. */
  readonly subject: string;
  /** The conflicting values, ready to print. */
  readonly values: Sides<string>;
}

/** The settings of one merge, and the conflicts and notes that it collects. */
export interface Merge {
  /** The package's folder, to name files by. */
  readonly directory: string;
  /** The side whose value the result has where there is a conflict. */
  readonly winner: Side;
  /** Whether a resource that upstream removed is deleted if only its setter values differ. kpt keeps it. */
  readonly ignoresSetterValues: boolean;
  readonly conflicts: Conflict[];
  readonly notes: string[];
}

export const ABSENT = '(absent)';
export const HIDDEN = '(secret, not shown)';

export function mapSides<T, R>(sides: Sides<T>, map: (value: T) => R): Sides<R> {
  return { base: map(sides.base), local: map(sides.local), upstream: map(sides.upstream) };
}

export function allSides<T>({ base, local, upstream }: Sides<T>): T[] {
  return [base, local, upstream];
}

/** The side that has the only change, or nothing when both changed in different ways. */
export function changedSide<T>(
  { base, local, upstream }: Sides<T>,
  isSame: (left: T, right: T) => boolean = Object.is,
): Side | undefined {
  if (isSame(base, upstream) || isSame(local, upstream)) return 'local';
  return isSame(base, local) ? 'upstream' : undefined;
}
