import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { readYaml } from '../../../yaml/read.ts';
import { type Mapping, listAt, mappingAt } from '../../../yaml/value.ts';
import { writeYaml } from '../../../yaml/write.ts';
import type { DefinedFunction } from './define.ts';
import { loaderFor } from './loader.ts';

export interface ModuleRequest {
  /** An absolute path. */
  readonly module: string;
  /** A ResourceList. */
  readonly input: string;
}

export interface ModuleResponse {
  readonly failed: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

/**
 * Runs a module's function as if it were a program that speaks the KRM function protocol. It takes
 * over `console`, so call it in a thread or process that does nothing else.
 */
export async function runModule({ module, input }: ModuleRequest): Promise<ModuleResponse> {
  let stderr = '';
  const log = new Writable({
    write(chunk: Buffer, _encoding, done): void {
      stderr += chunk.toString();
      done();
    },
  });
  globalThis.console = new Console(log);

  try {
    const list = readYaml(input, 'stdin')[0]?.value;
    const { items, results } = await (
      await load(module)
    ).run({
      items: listAt(list, 'items'),
      functionConfig: mappingAt(list, 'functionConfig'),
    });
    const output = { apiVersion: 'config.kubernetes.io/v1', kind: 'ResourceList', items, results };
    const failed = results.some(({ severity }) => severity === 'error');
    return { failed, stdout: writeYaml(output as unknown as Mapping), stderr };
  } catch (error) {
    return { failed: true, stdout: '', stderr: stderr + describeError(error, module) };
  }
}

async function load(module: string): Promise<DefinedFunction<unknown, unknown>> {
  const exported = await loaderFor(module).import<Partial<DefinedFunction> | null>(module, {
    default: true,
  });
  if (typeof exported?.run === 'function') return exported as DefinedFunction<unknown, unknown>;
  throw new Error('the module must have "export default defineFunction(...)".');
}

/** The message, after the place in the module that the error passed through. */
function describeError(error: unknown, module: string): string {
  if (!(error instanceof Error)) return String(error);
  const [, after] = error.stack?.split(`${module}:`) ?? [];
  return after === undefined ? error.message : `${module}:${parseInt(after)}: ${error.message}`;
}
