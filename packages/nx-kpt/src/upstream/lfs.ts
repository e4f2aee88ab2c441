import { isManifestName } from '../package/listing.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { type Files, filterFiles } from './files.ts';
import { LFS_FILE, type Tree } from './git/tree.ts';

/** Fails if a manifest is in Git LFS, since without it the package would prune its objects. */
export function requireNoLfsManifests(skipped: Tree['skipped']): void {
  const manifests = lfsPaths(skipped).filter(isManifestName);
  if (manifests.length === 0) return;
  throw new DiagnosticError(
    'upstream-lfs-manifest',
    `the upstream keeps these files in Git LFS, which a pull does not download: ${manifests.join(', ')}`,
    { remedy: 'Use a ref or a fork in which they are ordinary files.' },
  );
}

/** The locked files without those that upstream has since moved to LFS, which must not look deleted. */
export function withoutLfsFiles(base: Files, skipped: Tree['skipped']): Files {
  const paths = new Set(lfsPaths(skipped));
  return filterFiles(base, (path) => !paths.has(path));
}

function lfsPaths(skipped: Tree['skipped']): string[] {
  return skipped.filter(({ kind }) => kind === LFS_FILE).map(({ path }) => path);
}
