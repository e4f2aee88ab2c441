import { foldersAbove, joinPath } from '../../support/paths.ts';

/** Commits by the full name of their ref. A tag stands for the commit that it leads to. */
export type Refs = ReadonlyMap<string, string>;

export interface Revision {
  /** The name for the lock: a per-directory tag has its prefix, as kpt writes it. */
  readonly ref: string;
  readonly commit: string;
  readonly isTag: boolean;
}

/** Reads the output of `ls-remote` or `show-ref --dereference`. */
export function parseRefs(listing: string): Map<string, string> {
  const lines = listing.matchAll(/^(\w+)\s(\S+?)(?:\^\{\})?$/gm);
  return new Map([...lines].map(([, commit = '', name = '']) => [name, commit]));
}

/** In kpt's order: a tag of the directory or of one above it, a branch, then a tag. */
export function findRef(refs: Refs, directory: string, ref: string): Revision | undefined {
  const candidates = [
    ...directoryTags(directory, ref).map((tag) => [tag, `refs/tags/${tag}`] as const),
    ...[`refs/heads/${ref}`, `refs/tags/${ref}`, ref].map((name) => [ref, name] as const),
  ];
  for (const [shortName, name] of candidates) {
    const commit = refs.get(name);
    if (commit) return { ref: shortName, commit, isTag: name.startsWith('refs/tags/') };
  }
  return undefined;
}

/** What `ref` is called in a repository that tags each package, nearest first. */
export function directoryTags(directory: string, ref: string): string[] {
  const path = pathInRepository(directory);
  return [path, ...foldersAbove(path)]
    .filter((folder) => folder !== '.')
    .map((folder) => `${folder}/${ref}`);
}

/** A Kptfile's `directory` as a relative path, which is `.` for the whole repository. */
export function pathInRepository(directory: string): string {
  return joinPath('.', directory);
}

export function namesUnder(refs: Refs, prefix: string): string[] {
  return [...refs.keys()].flatMap((name) =>
    name.startsWith(prefix) ? name.slice(prefix.length) : [],
  );
}

export function isCommitId(ref: string): boolean {
  return /^[\da-f]{4,64}$/i.test(ref);
}

export function isFullCommitId(ref: string): boolean {
  return /^([\da-f]{40}|[\da-f]{64})$/.test(ref);
}
