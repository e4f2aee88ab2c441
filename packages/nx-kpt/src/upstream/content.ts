import { posix } from 'node:path';
import { KPTFILE } from '../package/kptfile.ts';
import { editYaml } from '../yaml/edit.ts';
import { mappingAt } from '../yaml/value.ts';
import { type Files, filterFiles, kptfileIn, packagesIn, textFile } from './files.ts';
import type { Tree } from './git/tree.ts';

/** Files that are not fetched: a copy would share its blueprint's project name or inventory. */
const OWN_FILES = new Map([
  ['project.json', 'project file'],
  ['resourcegroup.yaml', 'inventory'],
]);

export function withoutOwnFiles({ files, skipped }: Tree): Tree {
  const own = ['.', ...packagesIn(files)]
    .flatMap((folder) =>
      [...OWN_FILES].map(([name, kind]) => ({ path: posix.join(folder, name), kind })),
    )
    .filter(({ path }) => files.has(path));
  return {
    files: filterFiles(files, (path) => !own.some((file) => file.path === path)),
    skipped: [...skipped, ...own],
  };
}

/** Rewrites `repo: .` in fetched subpackages to `repo`, since there it means that repository. */
export function withRepo(files: Files, repo: string): Files {
  const result = new Map(files);
  for (const folder of packagesIn(files)) {
    if (kptfileIn(files, folder)?.upstream?.repo !== '.') continue;
    const path = posix.join(folder, KPTFILE);
    const text = editYaml(String(files.get(path)?.content), path, ([document]) => {
      for (const field of ['upstream', 'upstreamLock']) {
        Object.assign(mappingAt(document?.value, field, 'git') ?? {}, { repo });
      }
    });
    result.set(path, textFile(text));
  }
  return result;
}
