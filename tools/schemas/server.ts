import { execa } from 'execa';
import type { SchemaData } from '../../packages/nx-kpt/src/validate/schema/schema.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { SERVERS, providePrograms } from '../control-plane/programs.ts';
import { type OpenApiSchema, compact } from './compact.ts';

/** Starts the kube-apiserver on PATH, and reads the OpenAPI that it publishes. */
export async function readServer(): Promise<SchemaData> {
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
    return {
      generated: 'By tools/schemas, from the OpenAPI of Kubernetes (Apache-2.0). Do not edit.',
      minorVersion: parseInt(minor),
      ...compact(schemas),
    };
  } finally {
    await plane.stop();
  }
}
