// Writes the schemas that `validate` uses, from the kube-apiserver on PATH:
//   node --import tsx tools/schemas/main.ts
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { SERVERS, providePrograms } from '../control-plane/programs.ts';
import { type OpenApiSchema, compact } from './compact.ts';

const OUTPUT = join(
  import.meta.dirname,
  '../../packages/nx-kpt/src/validate/schema/kubernetes.generated.json',
);

const missing = await providePrograms([...SERVERS, 'kubectl']);
if (missing) throw new Error(missing);

const plane = await ControlPlane.start();
try {
  const get = async <T>(path: string): Promise<T> => {
    const { stdout } = await execa`kubectl --kubeconfig ${plane.kubeconfig} get --raw ${path}`;
    return JSON.parse(stdout) as T;
  };
  const { minor } = await get<{ minor: string }>('/version');
  const { paths } = await get<{ paths: object }>('/openapi/v3');

  const schemas: Record<string, OpenApiSchema> = {};
  for (const path of Object.keys(paths).filter((name) => /^apis?\/(.+\/)?v\d/.test(name))) {
    const { components } = await get<{ components: { schemas: object } }>(`/openapi/v3/${path}`);
    Object.assign(schemas, components.schemas);
  }
  const { kinds, definitions } = compact(schemas);
  writeFileSync(
    OUTPUT,
    `{
"generated": "By tools/schemas, from the OpenAPI of Kubernetes (Apache-2.0). Do not edit.",
"release": ${parseInt(minor)},
"kinds": ${linePerEntry(kinds)},
"definitions": ${linePerEntry(definitions)}
}\n`,
  );
} finally {
  await plane.stop();
}

/** Keeps the file small, and the diff between two releases readable. */
function linePerEntry(record: object): string {
  const lines = Object.entries(record).map(([key, value]) => `"${key}":${JSON.stringify(value)}`);
  return `{\n${lines.sort().join(',\n')}\n}`;
}
