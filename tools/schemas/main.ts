// Writes the schemas of one version of Kubernetes, for `validate`:
//   npm run schemas              from the kube-apiserver on PATH
//   npm run schemas -- <folder>  from that copy of @kubernetes/client-node, where no server is at hand
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BASE_VERSION } from '../../packages/nx-kpt/src/validate/schema/built-in.ts';
import type { SchemaData } from '../../packages/nx-kpt/src/validate/schema/schema.ts';
import { readClient } from './client.ts';
import { readServer } from './server.ts';

const FOLDER = join(import.meta.dirname, '../../packages/nx-kpt/src/validate/schema/versions');
const fileOf = (minorVersion: number): string => join(FOLDER, `1.${minorVersion}.generated.json`);

const base = JSON.parse(readFileSync(fileOf(BASE_VERSION), 'utf8')) as SchemaData;
const [clientFolder] = process.argv.slice(2);
const { generated, minorVersion, kinds, definitions } = clientFolder
  ? await readClient(clientFolder, base)
  : await readServer();

const differing = Object.entries(definitions).filter(
  ([name, schema]) =>
    minorVersion === BASE_VERSION ||
    JSON.stringify(schema) !== JSON.stringify(base.definitions[name]),
);
writeFileSync(
  fileOf(minorVersion),
  `{
"generated": "${generated}",
"release": ${minorVersion},
"kinds": ${linePerEntry(Object.entries(kinds))},
"definitions": ${linePerEntry(differing)}
}\n`,
);

/** Keeps the file small, and the diff between two releases readable. */
function linePerEntry(entries: [string, unknown][]): string {
  const lines = entries.map(([key, value]) => `"${key}":${JSON.stringify(value)}`);
  return `{\n${lines.sort().join(',\n')}\n}`;
}
