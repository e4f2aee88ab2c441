import type { Refs } from './refs.ts';
import { askGit } from './run.ts';

/** Where an upstream's commits are read from. */
export interface Repository {
  /** The folder to run git in. */
  readonly folder: string;
  /** What to call it in a message. */
  readonly name: string;
  /** Whether it is the checkout that the workspace is in. */
  readonly isLocal: boolean;
  refs(): Promise<Refs>;
  /** Makes a commit readable, and gives its full id. Nothing when there is no such commit. */
  obtain(commit: string): Promise<string | undefined>;
}

/** The full id of an object of the given type, if the repository at `folder` has it. */
export function findObject(
  folder: string,
  name: string,
  type: 'commit' | 'tree',
): Promise<string | undefined> {
  return askGit(folder, ['rev-parse', '--verify', '--quiet', `${name}^{${type}}`]);
}
