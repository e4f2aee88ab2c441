import { createRequire } from 'node:module';
import { lazy } from './collections.ts';

/**
 * A CommonJS library that is loaded at its first use. Every batch is a new process, so one that few
 * tasks need should not delay the rest, and synchronous code cannot wait for `import()`.
 */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- `require` has no types
export function lazyLibrary<Library>(name: string): () => Library {
  return lazy(() => createRequire(import.meta.url)(name) as Library);
}
