import { posix } from 'node:path';
import { isKustomizationFile } from '../../../package/resources.ts';
import { referencesOfKustomization } from '../../../render/builders/kustomize/references.ts';
import { remember, unique } from '../../../support/collections.ts';
import { joinPath } from '../../../support/paths.ts';
import { mappingAt, mappingsAt } from '../../../yaml/value.ts';
import type { Files } from '../../files.ts';
import type { Context } from '../conversion.ts';
import { type Drafts, type Part, partsAt } from '../drafts.ts';

export interface Kustomization extends Part {
  readonly folder: string;
  /** The files and folders that it builds from. A remote one gives a path that does not exist. */
  readonly resources: readonly string[];
}

/** How the kustomizations of a workspace build on each other. */
export class Kustomizations {
  readonly all: readonly Kustomization[];
  readonly #files: Files;
  readonly #byFolder: ReadonlyMap<string, Kustomization>;
  readonly #listers = new Map<string, Kustomization[]>();
  readonly #labellers: readonly Kustomization[];
  readonly #reached = new Map<Kustomization, Set<string>>();

  constructor(candidates: readonly string[], files: Files, drafts: Drafts) {
    this.#files = files;
    this.all = candidates
      .filter(isKustomizationFile)
      .flatMap((file) => drafts.open(file).flatMap((document) => partsAt(document)))
      .map((part) => {
        const folder = posix.dirname(part.file);
        const resources = referencesOfKustomization(part.value)
          .filter(({ role }) => role === 'resources')
          .map(({ referent }) => joinPath(folder, referent));
        return { ...part, folder, resources };
      });
    this.#byFolder = new Map(this.all.map((it) => [it.folder, it]));
    this.#labellers = this.all.filter(labelsSelectors);
    for (const kustomization of this.all) {
      for (const path of kustomization.resources)
        remember(this.#listers, path, () => []).push(kustomization);
    }
  }

  /** The files whose objects a kustomization can change, and whether any are remote or missing. */
  scopeOf(kustomization: Kustomization): { files: string[]; isComplete: boolean } {
    const isComponent = kustomization.value.kind === 'Component';
    const users = isComponent ? this.#listing(kustomization.folder) : [];
    const paths = unique([kustomization, ...users].flatMap((it) => [...this.#reach(it)]));
    const leaves = paths.filter((path) => !this.#byFolder.has(path));
    const files = leaves.filter((path) => this.#files.has(path));
    return { files, isComplete: files.length === leaves.length };
  }

  isResource(file: string): boolean {
    return this.#listing(file).length > 0;
  }

  /** Whether every build that has this file gets it through the kustomization in `folder`. */
  isOnlyResourceOf(file: string, folder: string): boolean {
    return this.#listing(file).every((owner) => owner.folder === folder);
  }

  /** kustomize creates a workload's selector from its common labels where there is none. */
  suppliesSelector(file: string): Context['selectorIsSupplied'] {
    const owners = this.#listing(file);
    if (owners.length > 0 && owners.every(labelsSelectors)) return 'always';
    return this.#labellers.some((it) => this.#reach(it).has(file)) ? 'sometimes' : undefined;
  }

  #listing(path: string): Kustomization[] {
    return this.#listers.get(path) ?? [];
  }

  #reach(kustomization: Kustomization): Set<string> {
    return remember(this.#reached, kustomization, () => {
      const paths = new Set(kustomization.resources);
      // A set's iterator visits what is added on the way, and each path once, so cycles end.
      for (const path of paths) {
        for (const next of this.#byFolder.get(path)?.resources ?? []) paths.add(next);
      }
      return paths;
    });
  }
}

function labelsSelectors({ value }: Kustomization): boolean {
  return (
    Object.keys(mappingAt(value, 'commonLabels') ?? {}).length > 0 ||
    mappingsAt(value, 'labels').some(({ includeSelectors }) => includeSelectors === true)
  );
}
