import { posix } from 'node:path';
import type { Resource } from '../../kubernetes/object.ts';
import { imageOf, isFromCatalog } from '../../package/image.ts';
import { type Kptfile, type Step, stepsOf } from '../../package/kptfile.ts';
import type { Listing } from '../../package/listing.ts';
import { inlineConfigOf, parseResources } from '../../package/resources.ts';
import { DiagnosticError, attemptOr } from '../../support/diagnostic.ts';
import { isWithin, joinPath } from '../../support/paths.ts';
import { locateField } from '../../yaml/locator.ts';
import { mappingAt } from '../../yaml/value.ts';
import { type HelmConfig, isValuesOverlay, parseReleases } from './releases.ts';

/** A package's files. The listing may still count chart files as manifests. */
interface PackageFiles {
  readonly kptfile: Kptfile;
  readonly listing: Listing;
  readonly readText: (file: string) => string;
}

/** Every version of the function is built in, as its container could not read a chart on disk. */
export function isHelmStep(step: Step): boolean {
  const image = imageOf(step);
  return image?.name === 'render-helm-chart' && isFromCatalog(image);
}

const configs = new WeakMap<Step, HelmConfig>();

/** Reads a step's config once. `readConfig` needs the final listing, which depends on it. */
export function readHelmConfig(files: PackageFiles, step: Step): HelmConfig {
  const config = configs.get(step) ?? findConfig(files, step);
  configs.set(step, config);
  return config;
}

function findConfig(files: PackageFiles, step: Step): HelmConfig {
  const { kptfile, readText } = files;
  const directory = posix.dirname(kptfile.file);
  if (step.configPath === undefined && step.configRef === undefined) {
    const place = [...step.path, 'configMap'];
    return {
      object: inlineConfigOf(mappingAt(kptfile.data, ...place)),
      file: kptfile.file,
      directory,
      locate: (_data, ...path) => kptfile.locate(...place, ...path),
    };
  }
  const [config, another] = candidatesFor(files, step, directory);
  if (!config || another) {
    throw new DiagnosticError('helm-config-invalid', 'the config must be exactly one resource.', {
      at: another ?? kptfile.locate(...step.path),
      remedy: 'Give the config a file of its own, and name that file in configPath.',
    });
  }
  const { object, file, line } = config;
  return {
    object,
    file,
    directory,
    locate: (...path) => locateField(readText(file), { file, line }, path),
  };
}

function candidatesFor(
  { listing, readText }: PackageFiles,
  { configPath = '', configRef }: Step,
  directory: string,
): Resource[] {
  const read = (file: string): Resource[] => parseResources(readText(file), file, directory);
  if (!configRef) return read(joinPath(directory, configPath));
  const { kind, name, namespace } = configRef;
  return listing.manifests
    .flatMap((file) => attemptOr([], () => (readText(file).includes(name) ? read(file) : [])))
    .filter(({ object }) => object.kind === kind && object.metadata.name === name)
    .filter(({ object }) => namespace === undefined || object.metadata.namespace === namespace);
}

/** Removes charts and values files from a package's manifests, and lists the values files. */
export function withoutChartFiles(files: PackageFiles): Listing {
  const { kptfile, listing } = files;
  const steps = stepsOf(kptfile).filter(isHelmStep);
  if (steps.length === 0) return listing;
  const directory = posix.dirname(kptfile.file);
  // Skip a broken config here. Rendering the package reports it.
  const releases = steps.flatMap((step) =>
    attemptOr([], () => parseReleases(readHelmConfig(files, step))),
  );

  // With `chartHome: .`, the package's own manifests lie beside the chart.
  const folders = releases.map(({ chartHome, chart }) =>
    isWithin(directory, chartHome) ? chart.folder : chartHome,
  );
  const named = releases.flatMap(({ valuesFiles }) => valuesFiles);
  const valuesFiles = listing.files.filter((file) =>
    named.some((each) => file === each || isValuesOverlay(file, each)),
  );
  const configFiles = stepsOf(kptfile).map(({ configPath = '' }) =>
    joinPath(directory, configPath),
  );
  const isManifest = (file: string): boolean =>
    [kptfile.file, ...configFiles].includes(file) ||
    !(valuesFiles.includes(file) || folders.some((folder) => isWithin(file, folder)));
  return { ...listing, manifests: listing.manifests.filter(isManifest), valuesFiles };
}
