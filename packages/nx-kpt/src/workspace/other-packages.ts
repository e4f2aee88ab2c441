import { Declarations } from '../deploy/desired/declarations.ts';
import type { OtherPackages } from '../deploy/observe/other-packages.ts';
import type { DeployUnit } from '../deploy/unit.ts';
import type { Resource } from '../kubernetes/object.ts';
import { createShared, remember } from '../support/collections.ts';
import { DiagnosticError, attempt, attemptAsync } from '../support/diagnostic.ts';
import { guessDeclarations } from './checkout/guess-names.ts';
import type { Units } from './units.ts';

/** Answers a deployment's questions about the workspace. `given` stands in for some units' renders. */
export function otherPackagesOf(
  units: Units,
  given: ReadonlyMap<DeployUnit, readonly Resource[]> = new Map(),
): OtherPackages {
  const { workspace, workspaceId, environments, checkout } = units;
  const { sources, secrets } = workspace;
  const declarations = new Map<DeployUnit, Promise<Declarations>>();
  const guesses = new Map<string, (objectName: string) => boolean>();
  const givenRoots = new Set([...given.keys()].map(({ root }) => root));
  return {
    workspaceId,
    environments,
    secrets,
    checkout,
    shared: createShared(),
    unitsInRun: () => (given.size > 0 ? Promise.resolve([...given.keys()]) : units.inRun()),
    packagesIn: (environment) => units.packagesIn(environment),
    choicesIn: (scope) => units.choicesIn(scope),
    unit: (name, scope) => units.unit(name, scope),
    declaring: (resources) => otherPackagesOf(units, new Map([...given, ...resources])),
    incompletePackages: async () =>
      (await checkout.incompletePackages()).filter(({ root }) => !givenRoots.has(root)),
    mayDeclare: ({ root }, objectName) =>
      remember(guesses, root, () => guessDeclarations(sources, root))(objectName),
    declarationsOf: (unit) =>
      remember(
        declarations,
        unit,
        async () =>
          new Declarations(
            given.get(unit) ?? (await units.resourcesOf(unit)),
            unit.cluster.context.namespace,
          ),
      ),
    async goesTo({ context }, name, scope) {
      const other = await attemptAsync(() => units.clientOf(name, scope));
      if (!(other instanceof DiagnosticError))
        return other.cluster.context.server === context.server;
      // A Kptfile that cannot be read may name any context. One that the kubeconfig lacks is another cluster's.
      return other.at !== undefined;
    },
    hasRuntimeValues(name, scope) {
      const project = workspace.project(name);
      const { values } = workspace.renderContext(project, scope);
      const inputs = attempt(() =>
        [project.root, ...sources.ancestors(project.root)].map((folder) => values.inputs(folder)),
      );
      if (!Array.isArray(inputs)) return true;
      return inputs.some(({ variables, artifacts }) => variables.length + artifacts.length > 0);
    },
  };
}
