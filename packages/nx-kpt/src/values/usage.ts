import { ANNOTATIONS } from '../package/annotations.ts';
import type { Sources } from '../package/sources.ts';
import { remember } from '../support/collections.ts';
import { type Location, attemptOr } from '../support/diagnostic.ts';
import { namesIn, scanPatterns } from './markers.ts';

/** For each setter, the first marker that names it. */
export type Uses = ReadonlyMap<string, Location>;

/** Which setters the markers of packages name. Rendering reports what cannot be read here. */
export class Usage {
  readonly #sources: Sources;
  readonly #packages = new Map<string, Uses>();
  readonly #trees = new Map<string, Uses>();

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  /** The files of a package in which markers are filled in. */
  filesOf(directory: string): readonly string[] {
    const kptfile = attemptOr(undefined, () => this.#sources.kptfile(directory));
    if (!kptfile || kptfile.legacy) return [];
    const { manifests, valuesFiles = [] } = this.#sources.listing(directory);
    return [...manifests, ...valuesFiles];
  }

  inPackage(directory: string): Uses {
    return remember(this.#packages, directory, () =>
      firstOfEach([
        ...this.#inContextAnnotation(directory),
        ...this.filesOf(directory).flatMap((file) => this.#inFile(file)),
      ]),
    );
  }

  /** In a package and all those below it, which is how far its values reach. */
  inTree(directory: string): Uses {
    return remember(this.#trees, directory, () =>
      firstOfEach([
        ...this.inPackage(directory),
        ...this.#sources.listing(directory).subpackages.flatMap((child) => [...this.inTree(child)]),
      ]),
    );
  }

  #inContextAnnotation(directory: string): [string, Location][] {
    const kptfile = attemptOr(undefined, () => this.#sources.kptfile(directory));
    if (!kptfile || kptfile.legacy) return [];
    const { annotations, file } = kptfile;
    return namesIn(annotations[ANNOTATIONS.context] ?? '').map((name) => [name, { file }]);
  }

  #inFile(file: string): [string, Location][] {
    const text = attemptOr('', () => this.#sources.text(file));
    return scanPatterns(text).flatMap(({ pattern, line }) =>
      namesIn(pattern).map((name): [string, Location] => [name, { file, line }]),
    );
  }
}

function firstOfEach(all: readonly (readonly [string, Location])[]): Uses {
  const uses = new Map<string, Location>();
  for (const [name, at] of all) if (!uses.has(name)) uses.set(name, at);
  return uses;
}
