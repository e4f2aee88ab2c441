import { posix } from 'node:path';
import type { Resource } from '../kubernetes/object.ts';
import { remember } from '../support/collections.ts';
import { DiagnosticError, formatLocation } from '../support/diagnostic.ts';
import { joinPath } from '../support/paths.ts';
import { type Value, stringAt } from '../yaml/value.ts';
import { type ConfigRef, type Kptfile, type Step, stepsOf } from './kptfile.ts';
import { overlayEnvironmentOf } from './overlay-name.ts';
import { inlineConfigOf, parseResources } from './resources.ts';
import type { Sources } from './sources.ts';

export function configFileOf({ file }: Kptfile, { configPath }: Step): string | undefined {
  return configPath === undefined ? undefined : joinPath(file, '..', configPath);
}

export function configFilesOf(kptfile: Kptfile): string[] {
  return stepsOf(kptfile).flatMap((step) => configFileOf(kptfile, step) ?? []);
}

/**
 * The files that hold the resources which steps name with `configRef`. For a reference with no
 * match it lists all manifests, since an edit of any of them could add the resource.
 */
export function referencedFilesOf(
  sources: Sources,
  kptfile: Kptfile,
  steps: readonly Step[] = stepsOf(kptfile),
): string[] {
  return steps.flatMap(({ configRef }) => {
    if (!configRef) return [];
    const files = findReferenced(sources, kptfile, configRef).map(({ file }) => file);
    return files.length > 0 ? files : sources.listing(posix.dirname(kptfile.file)).manifests;
  });
}

export function matchesReference(reference: ConfigRef, object: Value): boolean {
  const actual = {
    apiVersion: stringAt(object, 'apiVersion'),
    kind: stringAt(object, 'kind'),
    name: stringAt(object, 'metadata', 'name'),
    namespace: stringAt(object, 'metadata', 'namespace'),
  };
  return (['apiVersion', 'kind', 'name', 'namespace'] as const).every(
    (field) => reference[field] === undefined || reference[field] === actual[field],
  );
}

/** The one resource among `candidates` that the `configRef` of a step names. */
export function resolveReference(
  kptfile: Kptfile,
  { path }: Step,
  reference: ConfigRef,
  candidates: readonly Resource[],
): Resource {
  const matches = candidates.filter(({ object }) => matchesReference(reference, object));
  const [match, another] = matches;
  if (match && !another) return match;

  const subject = `configRef names ${reference.kind} ${reference.name}`;
  const at = kptfile.locate(...path, 'configRef');
  if (!match) {
    throw new DiagnosticError('config-missing', `${subject}, which is not in this package.`, {
      at,
      remedy: 'Add it, or correct the reference. An earlier step must not rename or remove it.',
    });
  }
  const places = matches.map(formatLocation).join(', ');
  throw new DiagnosticError(
    'config-ambiguous',
    `${subject}, which matches ${matches.length} resources: ${places}`,
    { at, remedy: 'Add a namespace or an apiVersion to the reference, or rename the others.' },
  );
}

const loadedConfigs = (): Map<Step, Resource | undefined> => new Map();
const foundReferences = (): Map<ConfigRef, Resource[]> => new Map();

/**
 * A step's config as it is on disk; do not change it. An inline one has the form that kpt gives it.
 */
export function readConfig(sources: Sources, kptfile: Kptfile, step: Step): Resource | undefined {
  return remember(sources.shared(loadedConfigs), step, () => {
    const { configRef, configMap } = step;
    const file = configFileOf(kptfile, step);
    if (file !== undefined) return readConfigFile(sources, kptfile, step, file);
    if (configRef) {
      const candidates = findReferenced(sources, kptfile, configRef);
      return resolveReference(kptfile, step, configRef, candidates);
    }
    return configMap && { file: kptfile.file, object: inlineConfigOf({ ...configMap }) };
  });
}

function findReferenced(sources: Sources, kptfile: Kptfile, reference: ConfigRef): Resource[] {
  const directory = posix.dirname(kptfile.file);
  return remember(sources.shared(foundReferences), reference, () => {
    // Skip overlays, which often have the same name as the setters that they overlay.
    const files = sources
      .listing(directory)
      .manifests.filter((file) => overlayEnvironmentOf(directory, file) === undefined);
    return sources.resourcesIn(files).filter(({ object }) => matchesReference(reference, object));
  });
}

function readConfigFile(sources: Sources, kptfile: Kptfile, step: Step, file: string): Resource {
  const directory = posix.dirname(kptfile.file);
  const fail = (code: string, reason: string, remedy: string): never => {
    throw new DiagnosticError(code, `the function config ${file} ${reason}.`, {
      at: kptfile.locate(...step.path, 'configPath'),
      remedy,
    });
  };
  if (!sources.listing(directory).manifests.includes(file)) {
    if (!sources.exists(file))
      fail('config-missing', 'does not exist', 'Create it, or correct configPath.');
    if (sources.packageAt(file) !== directory)
      fail('config-outside-package', 'is in another package', 'Move it into this one.');
    fail(
      'config-not-a-resource',
      'is not among the resources of the package',
      'It must be a YAML or JSON file that .krmignore does not list.',
    );
  }
  const [config, ...others] = parseResources(sources.text(file), file, directory);
  if (config && others.length === 0) return config;
  return fail(
    'config-ambiguous',
    'must hold exactly one resource',
    'Give each config a file of its own, or name one with configRef.',
  );
}
