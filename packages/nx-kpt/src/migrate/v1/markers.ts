import { posix } from 'node:path';
import type { Kptfile } from '../../package/kptfile.ts';
import { groupBy } from '../../support/collections.ts';
import type { Files } from '../files.ts';
import {
  type Definitions,
  type Setter,
  definitionsOf,
  resolveDefinition,
  setterOf,
} from './definitions.ts';
import type { Manifest } from './manifests.ts';
import { type OldMarker, findOldMarkers, lowerMarkers, replaceMarkers } from './old-markers.ts';
import type { Report } from './report.ts';
import { type Field, Setters, type ValuesNearby, fitsInComment } from './setters.ts';

export interface MarkedPackage {
  readonly kptfile: Kptfile;
  readonly manifests: readonly Manifest[];
  /** Its own definitions, then those of its v1alpha1 parents, which early kpt also used. */
  readonly definitions: Definitions;
  readonly nearby: ValuesNearby;
}

interface MarkedField extends Field, OldMarker {
  readonly source: Manifest & { readonly text: string };
  readonly setters: readonly Setter[];
}

/** Rewrites the markers of a package, and gives the setters that they need. */
export function convertMarkers(
  files: Files,
  { kptfile, manifests, definitions, nearby }: MarkedPackage,
  report: Report,
): Setter[] {
  const fields = manifests.flatMap((manifest) => fieldsIn(manifest, definitions));
  const declared = [...definitionsOf(kptfile).values()].flatMap((own) => setterOf(own) ?? []);
  const setters = new Setters([...declared, ...fields.flatMap((field) => field.setters)], nearby);

  const at = { file: kptfile.file };
  for (const name of setters.followFields(fields.filter(({ source }) => !source.isIgnored))) {
    report.add(
      'toCheck',
      at,
      `the setter "${name}" takes the value that its fields hold, which is not the one declared here.`,
    );
  }
  const folder = posix.basename(posix.dirname(kptfile.file));
  for (const [from, to] of setters.avoidClashes(folder.replace(/[^\w-]+/g, '') || 'root')) {
    report.add(
      'toCheck',
      at,
      `the setter "${from}" is now "${to}", as it has another value in a package above or below, and in v1 the outer one would win.`,
    );
  }

  for (const [source, marked] of groupBy(fields, (field) => field.source)) {
    const patterns = new Map(marked.map((field) => [field, patternFor(field, setters, report)]));
    files.write(source.file, replaceMarkers(source.text, patterns));
  }
  report.markers += fields.length;
  return setters.list();
}

/** The markers that have a definition, and whose field has a suitable type. */
function fieldsIn(manifest: Manifest, definitions: Definitions): MarkedField[] {
  if (manifest.text === undefined) return [];
  const source = { ...manifest, text: lowerMarkers(manifest.text, manifest.file) };
  return findOldMarkers(source.text, source.file).flatMap((marker) => {
    const [meaning] = marker.keys.flatMap((key) => resolveDefinition(definitions, key) ?? []);
    const suits = meaning?.setters.every(({ isList = false }) => isList === marker.isList);
    return meaning && suits ? { ...marker, ...meaning, source } : [];
  });
}

function patternFor(field: MarkedField, setters: Setters, report: Report): string {
  const at = { file: field.source.file, line: field.line };
  if (field.source.isIgnored) {
    report.add('toCheck', at, 'this marker will not be filled in, as its file is in .krmignore.');
    if (fitsInComment(field.pattern)) return setters.rename(field.pattern);
  }
  const pattern = setters.patternFor(field);
  if (pattern !== undefined) return pattern;
  const name = setters.addFor(field);
  report.add(
    'toCheck',
    at,
    `the field has a setter of its own, "${name}", as ${JSON.stringify(field.pattern)} would change it.`,
  );
  return `\${${name}}`;
}
