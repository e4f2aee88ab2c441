import { posix } from 'node:path';
import { ANNOTATIONS } from '../../package/annotations.ts';
import { type GitSource, KPTFILE } from '../../package/kptfile.ts';
import { localSourceFor } from '../../package/local-upstream.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { joinPath } from '../../support/paths.ts';
import { type Files, textFile, textOf } from '../../upstream/files.ts';
import { planFirstPull } from '../../upstream/first-pull.ts';
import type { Assignments } from '../../values/write.ts';
import { editYaml } from '../../yaml/edit.ts';
import { readYaml } from '../../yaml/read.ts';
import { type Mapping, ensureMapping, stringAt } from '../../yaml/value.ts';
import type { FileTree } from '../file-tree.ts';
import { withValues } from './initial-values.ts';
import { SETTERS_FILE } from './parts.ts';
import type { Place } from './place.ts';

/** As for kpt, `.git` or `//` ends the repository. */
const REMOTE =
  /^(?<repo>.+?(?:\.git(?=$|[/@])|(?<![:/])(?=\/\/)))(?<directory>[^@]*)(?:@(?<ref>.+))?$/;

export async function blueprintCopyFiles(
  tree: FileTree,
  place: Place,
  from: string,
  given: Assignments,
): Promise<Files> {
  const source = sourceOf(tree, from);
  const { files, notes } = await planFirstPull(tree.root, place.folder, source, tree.variables);
  for (const note of notes) tree.warn(note);

  // Where the setter `name` holds the blueprint's own name, give it the new package's.
  const [setters] = readYaml(textOf(files.get(SETTERS_FILE)) ?? '', SETTERS_FILE);
  const isNamedAfterItself =
    stringAt(setters?.value, 'data', 'name') === posix.basename(source.directory);
  const values = isNamedAfterItself ? new Map([['name', place.objectName], ...given]) : given;
  return withValues(place.folder, withIdentity(files, place), values);
}

function sourceOf(tree: FileTree, from: string): GitSource {
  const remote = REMOTE.exec(from)?.groups;
  if (remote) {
    const { repo = '', directory = '', ref = 'HEAD' } = remote;
    return { repo, directory: joinPath('/', directory), ref };
  }
  const [, folder = from, ref] = /^([^@]+)@(.+)$/.exec(from) ?? [];
  const isPath = !/^[^/]+:/.test(from) && !posix.isAbsolute(from);
  const blueprint = isPath ? tree.resolve(folder) : undefined;
  if (blueprint === undefined || !tree.has(posix.join(blueprint, KPTFILE))) {
    throw new DiagnosticError(
      'upstream-unknown',
      '--from names neither a package of this workspace nor a git repository.',
      {
        remedy: 'Give it a folder such as libs/web, or repo.git/directory@ref.',
      },
    );
  }
  const source = localSourceFor(tree.root, blueprint);
  return { ...source, ref: ref ?? source.ref };
}

/** Replaces the blueprint's name and type, since a copy of a library is not a library. */
function withIdentity(files: Files, { name, annotatedType }: Place): Files {
  const kptfile = editYaml(textOf(files.get(KPTFILE)) ?? '', KPTFILE, ([document]) => {
    const metadata = ensureMapping(document?.value as Mapping, 'metadata');
    metadata.name = name;
    const annotations = ensureMapping(metadata, 'annotations');
    if (annotatedType === undefined) delete annotations[ANNOTATIONS.type];
    else annotations[ANNOTATIONS.type] = annotatedType;
  });
  return new Map([...files, [KPTFILE, textFile(kptfile)]]);
}
