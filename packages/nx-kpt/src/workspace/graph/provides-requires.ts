import { readFile } from 'node:fs/promises';
import type { Resource } from '../../kubernetes/object.ts';
import { type ProvidesRequires, providesRequiresOf } from '../../kubernetes/order.ts';
import type { RenderContext } from '../../render/context.ts';
import { differsByEnvironment } from '../../render/environments/differences.ts';
import { Fingerprinter } from '../../render/fingerprint.ts';
import { inputsOf } from '../../render/inputs.ts';
import { MetadataRenderer } from '../../render/metadata-render.ts';
import { DiagnosticError, attemptAsync } from '../../support/diagnostic.ts';
import { isReadOnlyError, replaceFiles } from '../../support/files.ts';
import { type ValidationSummary, validationSummaryOf } from '../../validate/providers.ts';
import { pluginDigest } from '../cache/plugin-digest.ts';
import { dataPath } from '../data-folder.ts';

type Entry = ProvidesRequires & { readonly validation: ValidationSummary };

/** What each package, by folder, provides and requires in one environment. */
export interface EnvironmentObjects {
  readonly context: RenderContext;
  readonly packages: ReadonlyMap<string, Entry>;
}

type Entries = Map<string, Entry>;

/**
 * Finds what packages provide and require, from a metadata render of each in each environment.
 * The results are kept on disk under the fingerprint of their inputs.
 */
export async function findProvidesRequires(
  contexts: readonly [RenderContext, ...RenderContext[]],
  directories: readonly string[],
): Promise<EnvironmentObjects[]> {
  const { sources } = contexts[0];
  const file = dataPath(sources.root, 'provides-requires.json');
  const plugin = pluginDigest();
  const stored = await readEntries(file, plugin);
  const used: Entries = new Map();

  const environments: EnvironmentObjects[] = [];
  for (const context of contexts) {
    const renderer = new MetadataRenderer(context);
    const fingerprinter = new Fingerprinter(renderer.context, (path) =>
      sources.statSignature(path),
    );
    const packages: Entries = new Map();
    for (const directory of directories) {
      const found = await attemptAsync(async () => {
        const inputs = await inputsOf(renderer.context, directory);
        const key = `${directory} ${await fingerprinter.ofSources(inputs)}`;
        const ownKey = `${key} ${context.environment}`;
        // Most packages render alike in every environment, and have one entry for all of them.
        const known = [key, ownKey].find((each) => used.has(each) || stored.has(each));
        const chosen = known ?? (differsByEnvironment(renderer.context, inputs) ? ownKey : key);
        const entry =
          used.get(chosen) ?? stored.get(chosen) ?? entryOf(await renderer.render(directory));
        used.set(chosen, entry);
        return entry;
      });
      // The package's own render meets the same fault, and reports it.
      packages.set(directory, found instanceof DiagnosticError ? entryOf([]) : found);
    }
    environments.push({ context, packages });
  }

  if (used.size !== stored.size || [...used.keys()].some((key) => !stored.has(key)))
    writeEntries(file, plugin, used);
  return environments;
}

function entryOf(resources: readonly Resource[]): Entry {
  return { ...providesRequiresOf(resources), validation: validationSummaryOf(resources) };
}

async function readEntries(file: string, plugin: string): Promise<Entries> {
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return '';
    throw error;
  });
  // The file ends with the digest of the plugin, so one that a crash cut short is not used either.
  if (!text.endsWith(`"${plugin}"]`)) return new Map();
  return new Map((JSON.parse(text) as [[string, Entry][]])[0]);
}

function writeEntries(file: string, plugin: string, entries: Entries): void {
  try {
    replaceFiles('/', [[file, JSON.stringify([[...entries], plugin])]]);
  } catch (error) {
    // A read-only checkout has a graph too. It only takes longer.
    if (!isReadOnlyError(error)) throw error;
  }
}
