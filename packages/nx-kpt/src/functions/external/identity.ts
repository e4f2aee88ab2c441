import { hash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { imageOf, isFromCatalog } from '../../package/image.ts';
import { remember, unique } from '../../support/collections.ts';
import { attemptAsync, attemptOr } from '../../support/diagnostic.ts';
import { escapes } from '../../support/paths.ts';
import { findProgram } from '../../support/program.ts';
import type { FunctionCall, FunctionContext, ProgramIdentity } from '../function.ts';
import { imageIdOf } from './container.ts';
import { execOf, isFile } from './exec.ts';
import { SCRIPT, importsOf } from './modules/imports.ts';

const imageIdentities = (): Map<string, Promise<ProgramIdentity>> => new Map();
const knownImports = (): Map<string, string[]> => new Map();
const fileDigests = (): Map<string, string> => new Map();

/** The workspace files that an `exec` step runs or names as arguments, and what those import. */
export function scriptsOf({ step, directory, context }: FunctionCall): string[] {
  const { exec } = step;
  if (exec === undefined) return [];
  const files = attemptOr([], () => execOf(exec, directory, context.sources).files);
  return withImports(files, context).filter((file) => !escapes(file));
}

function withImports(files: readonly string[], { sources, shared }: FunctionContext): string[] {
  const imports = files
    .filter((file) => SCRIPT.test(file))
    .flatMap((file) => remember(shared(knownImports), file, () => importsOf(sources.root, file)));
  return unique([...files, ...imports]);
}

export async function identityOf(call: FunctionCall): Promise<ProgramIdentity> {
  const { exec } = call.step;
  if (exec === undefined) return identityOfImage(call);
  const { sources, shared } = call.context;
  const command = attemptOr(undefined, () => execOf(exec, call.directory, sources));
  if (!command) return 'invalid';

  const { program, args, files } = command;
  // A program that is named by a relative path is among the files.
  const installed =
    isAbsolute(program) || !program.includes('/') ? findProgram(program) : undefined;
  const paths = [installed ?? [], withImports(files, call.context), args.filter(isAbsolute)]
    .flat()
    .map((path) => resolve(sources.root, path))
    .filter(isFile);
  return paths.map((path) => remember(shared(fileDigests), path, () => digestOf(path))).join();
}

async function identityOfImage({ step, context }: FunctionCall): Promise<ProgramIdentity> {
  const image = imageOf(step);
  if (image?.digest !== undefined) return image.digest;
  // A version's tag identifies a catalog image, since the catalog never publishes one twice.
  if (image && isFromCatalog(image) && /^v\d+\.\d+\.\d+$/.test(image.tag)) return image.tag;

  return remember(context.shared(imageIdentities), JSON.stringify(image), async () => {
    // With no container runtime, the render fails and says so.
    const id = await attemptAsync(() => imageIdOf(step, context.variables));
    return typeof id === 'string'
      ? id
      : { uncacheable: `the tag of ${step.image ?? ''} can move, and that image is not here yet` };
  });
}

function digestOf(path: string): string {
  const isExecutable = (statSync(path).mode & 0o100) !== 0;
  return `${hash('sha256', readFileSync(path))} ${String(isExecutable)}`;
}
