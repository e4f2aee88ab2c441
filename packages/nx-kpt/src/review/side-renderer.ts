import type { KubeObject } from '../kubernetes/object.ts';
import { DEFAULT_ENVIRONMENT } from '../package/output.ts';
import { Fingerprinter, digest } from '../render/fingerprint.ts';
import { inputsOf } from '../render/inputs.ts';
import { lazy, mapAsync, remember } from '../support/collections.ts';
import { DiagnosticError, attempt, attemptAsync } from '../support/diagnostic.ts';
import type { Variables } from '../support/program.ts';
import type { GraphAnalysis } from '../workspace/graph/analysis.ts';
import { analyzeFiles, openFromFiles } from '../workspace/open.ts';
import type { Project } from '../workspace/project.ts';
import { Workspace } from '../workspace/workspace.ts';

/** A package, by its folder, in an environment. */
export interface Place {
  readonly directory: string;
  readonly environment: string;
}

/** What a package deploys, and to which kubeconfig context. */
export interface Output {
  readonly objects: readonly KubeObject[];
  readonly context: string | undefined;
}

/** Neither reads a variable or an artifact. */
export type RuntimeValues = 'placeholder' | 'skip';

/** Renders one side of a review: the workspace before the change, or after it. */
export class SideRenderer {
  readonly root: string;
  readonly analysis: GraphAnalysis;
  /** The files that `fingerprints` has hashed so far. */
  readonly filesRead = new Set<string>();
  readonly #variables: Variables;
  readonly #unchanged: ReadonlySet<string>;
  readonly #workspaces = new Map<RuntimeValues, Workspace>();
  readonly #fingerprints = new Map<string, Promise<Map<string, string>>>();

  readonly #projects = lazy((): Promise<Project[]> =>
    mapAsync(this.analysis.directories, (directory) => this.analysis.project(directory)),
  );

  /** The `unchanged` files are known to be the same in the other side, so they are not hashed. */
  constructor(folder: string, variables: Variables, unchanged: ReadonlySet<string> = new Set()) {
    this.analysis = analyzeFiles(folder);
    this.root = this.analysis.sources.root;
    this.#variables = variables;
    this.#unchanged = unchanged;
  }

  get environments(): string[] {
    return Object.keys(this.analysis.settings.environments);
  }

  /** Where environments are declared, nothing is deployed without one. */
  get deployedEnvironments(): string[] {
    return this.environments.length > 0 ? this.environments : [DEFAULT_ENVIRONMENT];
  }

  async workspace(runtimeValues: RuntimeValues = 'placeholder'): Promise<Workspace> {
    const options = { projects: await this.#projects(), variables: this.#variables, runtimeValues };
    const workspace =
      this.#workspaces.get(runtimeValues) ?? (await openFromFiles(this.analysis, options));
    return remember(this.#workspaces, runtimeValues, () => workspace);
  }

  /** For each package that is deployed in the environment, a hash of all that its render reads. */
  fingerprints(environment: string): Promise<ReadonlyMap<string, string>> {
    return remember(this.#fingerprints, environment, async () => {
      const { contexts, sources, settings } = this.analysis;
      const own = this.#ownEnvironment(environment);
      const context = contexts.find((each) => each.environment === own);
      if (!context) return new Map();
      const versionOf = (file: string): string => {
        if (this.#unchanged.has(file)) return 'unchanged';
        this.filesRead.add(file);
        return sources.digest(file);
      };
      const fingerprinter = new Fingerprinter(context, versionOf);
      // The inputs of a broken package are not known, so all files in and directly above it count.
      const ofInputs = async (directory: string): Promise<unknown> => {
        const exact = await attemptAsync(async () =>
          fingerprinter.ofSources(await inputsOf(context, directory)),
        );
        if (!(exact instanceof DiagnosticError)) return exact;
        const files = attempt(() =>
          [directory, ...sources.ancestors(directory)].flatMap((it) => sources.listing(it).files),
        );
        return [exact.code, Array.isArray(files) && files.map((file) => [file, versionOf(file)])];
      };
      const fingerprints = new Map<string, string>();
      for (const project of await this.#projects()) {
        const { root, library, exclusions, isKustomizeBase, problems } = project;
        if (library || exclusions?.[own] !== undefined) continue;
        fingerprints.set(root, digest([await ofInputs(root), isKustomizeBase, problems, settings]));
      }
      return fingerprints;
    });
  }

  /** Undefined if the package is not deployed there. An error has no secret in it. */
  async render(
    { directory, environment }: Place,
    runtimeValues: RuntimeValues,
  ): Promise<Output | DiagnosticError | undefined> {
    if (!(await this.fingerprints(environment)).has(directory)) return undefined;
    const workspace = await this.workspace(runtimeValues);
    const project = workspace.project(this.analysis.nameOf(directory));
    const scope = { environment: this.#ownEnvironment(environment) };
    return attemptAsync(() =>
      workspace.printer.maskingErrors(async () => {
        workspace.check(project, scope);
        const resources = await workspace.output(project, scope);
        const objects = resources.map(({ object }) => object);
        return { objects, context: await workspace.kubeContextOf(project, scope) };
      }),
    );
  }

  /** Hides every secret that a render has read. */
  mask(text: string): string {
    return [...this.#workspaces.values()].reduce((it, { printer }) => printer.text(it), text);
  }

  /** A change that declares the first environments compares each with the render that had none. */
  #ownEnvironment(environment: string): string {
    return this.environments.length === 0 ? DEFAULT_ENVIRONMENT : environment;
  }
}
