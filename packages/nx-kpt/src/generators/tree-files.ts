import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { join, posix, relative, resolve, sep } from 'node:path';
import type { Tree } from '@nx/devkit';
import type { Files, FolderContents } from '../migrate/files.ts';
import { OUTPUT_FOLDER } from '../package/listing.ts';
import { decodeText } from '../support/files.ts';
import { escapes } from '../support/paths.ts';
import { Problem } from '../support/problem.ts';

const NOT_SOURCES = new Set(['node_modules', '.git', '.nx']);

/** A migration's view of Nx's tree, which holds changes back until the generator has ended. */
export function filesOf(tree: Tree): Files {
  return {
    list: (folder) => listFolder(tree, folder),
    has: (file) => !escapes(file) && tree.isFile(file),
    read(file) {
      const bytes = tree.read(file);
      if (bytes) return decodeText(bytes, file);
      throw new Problem('the file cannot be read.', {
        at: { file },
        remedy: 'Check that it exists, and its permissions.',
      });
    },
    write: (file, text) => tree.write(file, text),
  };
}

/**
 * The real path from the workspace root of a folder that the user named. As in a shell, `.` and
 * `./name` start from where the command was typed.
 */
export function resolveFolder(tree: Tree, folder: string): string {
  const root = realpathSync(tree.root);
  const fromRoot = (path: string): string => relative(root, path).split(sep).join('/') || '.';
  const startsHere = /^\.\.?([\\/]|$)/.test(folder) && !escapes(fromRoot(process.cwd()));
  const path = resolve(startsHere ? process.cwd() : root, folder);
  const resolved = fromRoot(existsSync(path) ? realpathSync(path) : path);

  const remedy = 'Name a folder by its path from the workspace root, such as apps/shop.';
  if (escapes(resolved)) throw new Problem(`${folder} is outside the workspace.`, { remedy });
  if (!tree.exists(resolved) || tree.isFile(resolved)) {
    throw new Problem(`there is no folder ${resolved} in the workspace.`, { remedy });
  }
  return resolved;
}

function listFolder(tree: Tree, top: string): FolderContents {
  const files: string[] = [];
  const links: string[] = [];
  const walk = (folder: string): void => {
    for (const name of tree.children(folder).sort()) {
      const path = posix.join(folder, name);
      if (NOT_SOURCES.has(name) || path === OUTPUT_FOLDER) continue;
      // The tree follows links, and cannot tell of them.
      const onDisk = lstatSync(join(tree.root, path), { throwIfNoEntry: false });
      if (onDisk?.isSymbolicLink()) links.push(path);
      else if (tree.isFile(path)) files.push(path);
      else walk(path);
    }
  };
  walk(top);
  return { files, links };
}
