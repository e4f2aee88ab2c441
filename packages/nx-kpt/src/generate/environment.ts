import { Sources } from '../package/sources.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { overlayFile, overlaysOf, settersFileText } from '../values/overlay.ts';
import { settersStepsOf } from '../values/steps.ts';
import { valuesInFiles } from '../values/values.ts';
import { type Settings, isEnvironmentName } from '../workspace/settings.ts';
import type { FileTree } from './file-tree.ts';
import { findPackage } from './find-package.ts';

type Environments = Settings['environments'];

/** The environments with one added or completed. Its context, once set, is never changed. */
export function withEnvironment(
  environments: Environments,
  name: string,
  { context, instances }: Environments[string],
): Environments {
  if (!isEnvironmentName(name)) {
    throw new DiagnosticError('environment-name-invalid', `"${name}" cannot name an environment.`, {
      remedy: 'Use letters, digits, - and _, and not "default".',
    });
  }
  const declared = Object.hasOwn(environments, name) ? environments[name] : undefined;
  if (context !== undefined && declared?.context !== undefined && context !== declared.context) {
    throw new DiagnosticError(
      'environment-declared',
      `the environment "${name}" already deploys to "${declared.context}".`,
      {
        at: { file: 'nx.json' },
        remedy: 'To send it to another cluster, edit its context there.',
      },
    );
  }
  const environment = {
    ...(declared ?? { context: name }),
    ...(context !== undefined && { context }),
    ...(instances && { instances }),
  };
  return { ...environments, [name]: environment };
}

/**
 * Gives each package an overlay for the environment, unless it has one. Instances need Namespaces
 * of their own, so there the overlay adds the instance's name to the `namespace` setter.
 */
export async function addOverlays(
  tree: FileTree,
  name: string,
  { instances }: Environments[string],
  packages: readonly string[],
): Promise<void> {
  const sources = new Sources(tree.root);
  const values = valuesInFiles(sources);
  for (const given of packages) {
    const directory = await findPackage(tree, sources, given);
    settersStepsOf(sources.kptfile(directory));
    if (overlaysOf(sources, directory).has(name)) continue;
    const namespace = instances
      ? (await values.base(directory)).get('namespace')?.value
      : undefined;
    const data = namespace === undefined ? {} : { namespace: `${namespace}-\${instance}` };
    tree.write(overlayFile(directory, name), settersFileText(`setters-${name}`, data));
  }
}
