import { createRequire } from 'node:module';
import type * as Re2 from 're2js';
import type * as Semver from 'semver';
import { lazy } from './collections.ts';

/**
 * A CommonJS library that is loaded at its first use. Every batch is a new process, so one that few
 * tasks need should not delay the rest, and synchronous code cannot wait for `import()`.
 */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- `require` has no types
export function lazyLibrary<Library>(name: string): () => Library {
  return lazy(() => createRequire(import.meta.url)(name) as Library);
}

export const re2 = lazyLibrary<typeof Re2>('re2js');
export const semver = lazyLibrary<typeof Semver>('semver');
