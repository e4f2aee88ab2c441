import { posix } from 'node:path';
import { ANNOTATIONS } from '../../package/annotations.ts';
import { KPTFILE, type Kptfile, parseKptfile } from '../../package/kptfile.ts';
import { DiagnosticError, attempt, attemptOr } from '../../support/diagnostic.ts';
import { editYaml } from '../../yaml/edit.ts';
import { clone, copyField } from '../../yaml/trivia.ts';
import { type Mapping, ensureMapping, mappingAt } from '../../yaml/value.ts';
import { type File, type Files, textOf } from '../files.ts';
import { fieldConflict } from './conflicts.ts';
import { mergeFields } from './fields.ts';
import type { Merge, Sides } from './sides.ts';

/** Annotations about the upstream package's role in its own workspace. A copy does not take them. */
const OWN_ANNOTATIONS = [ANNOTATIONS.upstreamTree, ANNOTATIONS.type];

/** What a package takes from its upstream's Kptfile. Its name, origin and inventory are its own. */
export function sharedPart(kptfile: Kptfile | undefined): Mapping {
  const shared: Mapping = { metadata: {} };
  if (!kptfile || kptfile.legacy) return shared;
  const metadata = ensureMapping(shared, 'metadata');
  for (const key of ['labels', 'annotations']) {
    copyField(mappingAt(kptfile.data, 'metadata') ?? {}, key, metadata);
  }
  for (const key of ['info', 'pipeline']) copyField(kptfile.data, key, shared);
  const annotations = mappingAt(metadata, 'annotations') ?? {};
  for (const name of OWN_ANNOTATIONS) delete annotations[name];
  if (Object.keys(annotations).length === 0) delete metadata.annotations;
  return shared;
}

/** Whether a package only names its upstream, and has yet to be fetched. */
export function isUnfetched(kptfile: Kptfile | undefined): boolean {
  return kptfile?.upstream !== undefined && kptfile.upstreamLock === undefined;
}

/** The text of the package's own Kptfile, with upstream's changes to it. */
export async function mergeKptfile(files: Sides<Files>, merge: Merge): Promise<string> {
  const file = posix.join(merge.directory, KPTFILE);
  const text = textOf(files.local.get(KPTFILE)) ?? '';
  const kptfile = parseKptfile(text, file);
  const theirs = (side: Files): Mapping => sharedPart(parseUpstream(side.get(KPTFILE), kptfile));
  const local = clone(kptfile.data);
  const base = attemptOr({}, () => theirs(files.base));

  // Fields that only the local side has count as its additions, and so they stay.
  const { value, conflicts } = await mergeFields(
    { base, local, upstream: theirs(files.upstream) },
    merge.winner,
  );
  const document = {
    file: KPTFILE,
    line: 1,
    original: local,
    value: local,
    section: 0,
    source: text,
  };
  const at = { directory: merge.directory, document, text };
  merge.conflicts.push(...conflicts.map((found) => fieldConflict(found, at)));
  const merged = editYaml(text, file, ([written]) => Object.assign(written ?? {}, { value }));

  const check = attempt(() => parseKptfile(merged, file));
  if (!(check instanceof DiagnosticError)) return merged;
  throw new DiagnosticError(
    'pull-pipeline-conflict',
    `upstream's pipeline does not combine with this one: ${check.reason}`,
    {
      at: kptfile.locate('pipeline'),
      remedy: "Configure the function in the way that upstream's Kptfile does, then pull again.",
    },
  );
}

function parseUpstream(file: File | undefined, local: Kptfile): Kptfile | undefined {
  const kptfile = file && attempt(() => parseKptfile(textOf(file) ?? '', KPTFILE));
  if (!(kptfile instanceof DiagnosticError)) return kptfile;
  throw new DiagnosticError(
    'upstream-kptfile-invalid',
    `the upstream's own Kptfile is not valid, at line ${kptfile.at?.line ?? 1}: ${kptfile.reason}`,
    { at: local.locate('upstream'), remedy: 'Use another ref, or have it corrected upstream.' },
  );
}
