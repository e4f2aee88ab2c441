import { hash, randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isKustomizationFile } from '../package/resources.ts';
import { remember } from '../support/collections.ts';
import { Problem, attempt } from '../support/problem.ts';
import { overlaysOf } from '../values/overlay.ts';
import type { RenderContext } from './context.ts';
import { fingerprintOf } from './external/identity.ts';
import { inputsOf, packagesReached, pipelineInputsOf } from './inputs.ts';
import { findKustomize } from './kustomize/program.ts';
import type { Reach } from './kustomize/reach.ts';
import { isPinned } from './kustomize/references.ts';

/**
 * Hashes what a project's render would read now. It sees what Nx cannot: files that are
 * git-ignored or were written earlier in the run, images behind floating tags, and programs.
 * It holds no absolute path or time, so it is the same in every checkout. That of a preview stays
 * on one machine, and trusts the times of files.
 */
export class Fingerprinter {
  readonly #context: RenderContext;
  readonly #trees = new Map<string, Promise<string>>();
  readonly #pipelines = new Map<string, Promise<string>>();

  constructor(context: RenderContext) {
    this.#context = context;
  }

  async of(project: string): Promise<string> {
    const { packages, trees, pipelines, reaches } = inputsOf(this.#context, project);
    const parts = await Promise.all([
      ...trees.map((root) => this.#tree(root)),
      ...pipelines.map((directory) => this.#pipeline(directory)),
      ...reaches.map((reach) => this.#reach(reach)),
    ]);
    return digest([...parts, ...packages.map((directory) => this.#manifests(directory))]);
  }

  #tree(root: string): Promise<string> {
    return remember(this.#trees, root, async () => {
      const members = this.#context.sources.tree(root);
      const pipelines = await Promise.all(members.map((directory) => this.#pipeline(directory)));
      return digest([
        ...pipelines,
        ...members.map((directory) => [
          this.#manifests(directory),
          this.#context.isProject(directory),
        ]),
      ]);
    });
  }

  #pipeline(directory: string): Promise<string> {
    return remember(this.#pipelines, directory, async () => {
      const { files, externalSteps } = pipelineInputsOf(this.#context, directory);
      const steps = this.#context.preview ? [] : externalSteps;
      return digest([
        files.map((file) => this.#file(file)),
        [...this.#context.values.overrides(directory).values()],
        await Promise.all(steps.map((step) => fingerprintOf(step, directory, this.#context))),
      ]);
    });
  }

  async #reach(reach: Reach): Promise<string> {
    const { sources, preview } = this.#context;
    const seen = packagesReached(this.#context, reach).flatMap((directory) =>
      sources.listing(directory).manifests.filter((file) => reach.files.has(file)),
    );
    const outside = preview
      ? []
      : [(await findKustomize())?.version, reach.remotes.every(isPinned) || randomUUID()];
    return digest([[...reach.files].map((file) => this.#file(file)), seen, outside]);
  }

  #manifests(directory: string): string {
    const { sources } = this.#context;
    const { files, manifests } = sources.listing(directory);
    const overlays = new Set(overlaysOf(sources, directory).values());
    return digest([
      manifests.filter((file) => !overlays.has(file)).map((file) => this.#file(file)),
      files.filter(isKustomizationFile),
    ]);
  }

  #file(file: string): [string, string] {
    const { sources, preview } = this.#context;
    if (preview) return [file, sources.stamp(file)];
    const text = attempt(() => sources.text(file));
    if (!(text instanceof Problem)) return [file, hash('sha256', text)];
    const path = join(sources.root, file);
    return [file, existsSync(path) ? hash('sha256', readFileSync(path)) : 'missing'];
  }
}

function digest(parts: readonly unknown[]): string {
  return hash('sha256', JSON.stringify(parts));
}
