import type { Resource } from '../kubernetes/object.ts';
import { outputFolder, readOutput, removeOutput, writeOutput } from '../package/output.ts';
import { Sources } from '../package/sources.ts';
import { inputsOf } from '../render/inputs.ts';
import { SecretMasker } from '../secrets/masker.ts';
import { lazy, remember } from '../support/collections.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import type { Variables } from '../support/program.ts';
import type { BuildArtifact, ValueScope } from '../values/sources/source.ts';
import { OutputClaims, type RunIdentity } from './cache/output-locks.ts';
import { outputStagingPath } from './data-folder.ts';
import { EnvFiles } from './env-files.ts';
import { Printer } from './printer.ts';
import type { Project } from './project.ts';
import { Rendering, type WorkspaceLayout } from './rendering.ts';
import { type Scope, checkScope, scopeName } from './scope.ts';
import { type Settings, type Target, targetName } from './settings.ts';

export interface WorkspaceOptions {
  readonly root: string;
  readonly settings: Settings;
  readonly projects: readonly Project[];
  /** The whole workspace, where `projects` may be only a part of it. */
  readonly layout?: WorkspaceLayout;
  /** The process's variables. Those of `.env` files are added for each project. */
  readonly variables: Variables;
  /** Setter values that override all others. */
  readonly values?: Readonly<Record<string, string>>;
  readonly runtimeValues?: ValueScope['runtimeValues'];
  /** The command, if it writes output folders. */
  readonly run?: RunIdentity;
  /** Whether this very run has written the project's output folder. By default it has not. */
  readonly hasOutput?: (project: Project, scope: Scope) => boolean;
}

const buildsByTree = (): Map<string, BuildArtifact[]> => new Map();

/** The kpt packages of a workspace, for the length of one run. It reads each file once. */
export class Workspace implements WorkspaceLayout {
  readonly root: string;
  readonly sources: Sources;
  readonly settings: Settings;
  readonly projects: readonly Project[];
  readonly secrets = new SecretMasker();
  readonly printer: Printer;
  readonly claims: OutputClaims | undefined;
  readonly #options: WorkspaceOptions;
  readonly #envFiles: EnvFiles;
  readonly #byName: ReadonlyMap<string, Project>;
  readonly #byRoot: ReadonlyMap<string, Project>;
  readonly #renderings = new Map<Variables, Map<string, Rendering>>();

  readonly reached = lazy(() =>
    Promise.resolve(new Set(this.projects.filter((it) => it.reached).map(({ root }) => root))),
  );

  constructor(options: WorkspaceOptions) {
    const { root, settings, projects, layout, variables, run } = options;
    this.root = root;
    this.sources = layout?.sources ?? new Sources(root);
    this.claims = run && new OutputClaims(root, run);
    this.settings = settings;
    this.projects = projects;
    this.printer = new Printer(this.sources, this.secrets);
    this.secrets.addVariables(variables);
    this.#options = options;
    this.#envFiles = new EnvFiles(root, variables);
    this.#byName = new Map(projects.map((project) => [project.name, project]));
    this.#byRoot = new Map(projects.map((project) => [project.root, project]));
    for (const name of [...this.#byName.keys(), ...Object.keys(settings.environments)])
      this.secrets.addPublicName(name);
  }

  has(name: string): boolean {
    return this.#byName.has(name);
  }

  project(name: string): Project {
    const project = this.#byName.get(name);
    if (project) return project;
    throw new DiagnosticError('project-unknown', `the project "${name}" is not a kpt package.`, {
      remedy: 'Give it a Kptfile, and register the plugin: nx generate nx-kpt:init',
    });
  }

  isProject(directory: string): boolean {
    return this.#byRoot.has(directory);
  }

  dependenciesOf({ dependencies }: Project): Project[] {
    return dependencies.map((name) => this.project(name));
  }

  /** Fails with what the graph found wrong with the project, or for an unknown scope. */
  check({ problems }: Project, scope: Scope): void {
    if (problems) throw DiagnosticError.of(problems);
    checkScope(this.settings, scope);
  }

  /** Why the project is not in the scope's environment, or nothing if it is. */
  exclusionOf({ exclusions }: Project, { environment }: Scope): string | undefined {
    return exclusions?.[environment];
  }

  /** Fails if the project is on a cycle. */
  checkOrder({ cycles }: Project, { environment }: Scope): void {
    const cycle = cycles?.[environment];
    if (cycle) throw DiagnosticError.of(cycle);
  }

  /** The environment variables of one of the project's targets, with those of its `.env` files. */
  variablesOf({ root }: Pick<Project, 'root'>, target: Target, { environment }: Scope): Variables {
    return this.#envFiles.variablesFor(root, targetName(this.settings, target), environment);
  }

  /** Whichever target asks, a project renders with the variables of its `render` target. */
  rendering(project: Project, scope: Scope): Rendering {
    const variables = this.variablesOf(project, 'render', scope);
    const byScope = remember(this.#renderings, variables, () => new Map<string, Rendering>());
    return remember(byScope, scopeName(scope), () => {
      const { environment, instance } = scope;
      const { values: given, runtimeValues, layout = this } = this.#options;
      this.secrets.addVariables(variables);
      return new Rendering(layout, {
        environment,
        instance,
        variables,
        given,
        runtimeValues,
        secrets: this.secrets,
      });
    });
  }

  /** The files that other targets must write before the project can be rendered. */
  async buildsFor(project: Project, scope: Scope): Promise<BuildArtifact[]> {
    const { context } = this.rendering(project, scope);
    const { pipelines, trees } = await inputsOf(context, project.root);
    const ofPackage = (directory: string): readonly BuildArtifact[] =>
      context.values.inputs(directory).artifacts;
    // Every package of a tree asks for the whole tree's.
    const ofTree = (root: string): BuildArtifact[] =>
      remember(context.shared(buildsByTree), root, () =>
        this.sources.tree(root).flatMap(ofPackage),
      );
    return [...pipelines.flatMap(ofPackage), ...trees.flatMap(ofTree)];
  }

  /** The kubeconfig context that the package's annotation names, or else the environment. */
  async contextOf(project: Project, scope: Scope): Promise<string | undefined> {
    return (
      (await this.rendering(project, scope).context.values.context(project.root)) ??
      this.settings.environments[scope.environment]?.context
    );
  }

  outputFolder({ name }: Project, scope: Scope): string {
    return outputFolder(scopeName(scope), name);
  }

  writeOutput(project: Project, scope: Scope, resources: readonly Resource[]): void {
    writeOutput(
      this.root,
      this.outputFolder(project, scope),
      resources,
      outputStagingPath(this.root),
    );
  }

  /** For a project that fails or is skipped, so that an earlier output does not look current. */
  discardOutput(project: Project, scope: Scope): void {
    const folder = this.outputFolder(project, scope);
    if (this.claims?.mayRemove(folder) ?? true) removeOutput(this.root, folder);
  }

  /**
   * What a project deploys. It is rendered anew unless this run has written its output folder,
   * since what lies there may be of any age.
   */
  async output(project: Project, scope: Scope): Promise<Resource[]> {
    if (this.exclusionOf(project, scope) !== undefined) return [];
    const rendering = this.rendering(project, scope);
    const written = this.#options.hasOutput?.(project, scope)
      ? readOutput(this.root, this.outputFolder(project, scope))
      : undefined;
    const resources =
      written && !this.claims?.wasOverwritten()
        ? written
        : [...(await rendering.render(project.root)).resources];
    this.secrets.addObjects(resources.map(({ object }) => object));
    await rendering.context.values.maskSecrets(project.root);
    return resources;
  }
}
