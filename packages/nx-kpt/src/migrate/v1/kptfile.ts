import { posix } from 'node:path';
import { type Kptfile, parseKptfile } from '../../package/kptfile.ts';
import { DiagnosticError, attempt } from '../../support/diagnostic.ts';
import { editYaml } from '../../yaml/edit.ts';
import { clone, copyField } from '../../yaml/trivia.ts';
import { type Mapping, ensureMapping, listAt, mappingAt } from '../../yaml/value.ts';
import type { Report } from './report.ts';

export interface KptfileChanges {
  /** The new `upstream` and `upstreamLock`. */
  readonly upstream: Mapping;
  /** The setters file, from the package's folder, if there are any setters. */
  readonly configPath: string | undefined;
}

const APPLY_SETTERS = 'gcr.io/kpt-fn/apply-setters:v0.2.0';

/** The fields that stay, and those that other parts of the migration take care of. */
const KEPT = ['apiVersion', 'kind', 'metadata', 'info', 'pipeline', 'inventory'];
const CONVERTED = ['upstream', 'upstreamLock', 'packageMetadata', 'dependencies', 'openAPI'];

/** Each field of `packageMetadata`, with its name under `info`. */
const INFO = new Map([
  ['shortDescription', 'description'],
  ['url', 'site'],
  ['email', 'emails'],
  ['license', 'license'],
  ['tags', 'keywords'],
  ['man', 'man'],
]);

/** The text of a Kptfile in v1. What stays keeps its place and its comments. */
export function convertKptfile(
  old: Kptfile,
  text: string,
  changes: KptfileChanges,
  report: Report,
): string {
  const { file } = old;
  const fields = newFields(old, changes, report);
  const converted = editYaml(text, file, (documents) => {
    for (const document of documents) document.value = fields;
  });
  const problem = attempt(() => parseKptfile(converted, file));
  if (!(problem instanceof DiagnosticError)) return converted;
  throw new DiagnosticError(
    'kptfile-not-convertible',
    `this cannot be converted, as in v1 ${problem.reason}`,
    { at: { file }, remedy: problem.remedy },
  );
}

function newFields(
  old: Kptfile,
  { upstream, configPath }: KptfileChanges,
  report: Report,
): Mapping {
  const data = clone(old.data);
  const fields: Mapping = {};
  for (const key of Object.keys(data)) {
    if (KEPT.includes(key)) copyField(data, key, fields);
    else if (key === 'upstream') Object.assign(fields, upstream);
    else if (key === 'packageMetadata') fields.info = infoOf(old, report);
    else if (!CONVERTED.includes(key))
      report.add('dropped', { file: old.file }, `the field ${key}.`);
  }
  Object.assign(fields, upstream, { apiVersion: 'kpt.dev/v1' });
  if (old.name === '')
    ensureMapping(fields, 'metadata').name = posix.basename(posix.dirname(old.file));
  if (configPath !== undefined) {
    const pipeline = ensureMapping(fields, 'pipeline');
    pipeline.mutators = [{ image: APPLY_SETTERS, configPath }, ...listAt(pipeline, 'mutators')];
  }
  return fields;
}

function infoOf({ file, data }: Kptfile, report: Report): Mapping | undefined {
  const metadata = mappingAt(data, 'packageMetadata') ?? {};
  const info: Mapping = {};
  for (const key of Object.keys(metadata)) {
    const name = INFO.get(key);
    if (name === undefined) report.add('dropped', { file }, `the field packageMetadata.${key}.`);
    else copyField(metadata, key, info, name);
  }
  if (typeof info.emails === 'string') info.emails = [info.emails];
  return Object.keys(info).length > 0 ? info : undefined;
}
