import { kustomizeField, kustomizeFields } from '../package/kustomize-fields.ts';
import type { Location } from '../support/diagnostic.ts';
import { joinPath } from '../support/paths.ts';
import { textsOf } from '../yaml/trivia.ts';
import { type FieldPath, type Mapping, type Value, mappingAt, stringAt } from '../yaml/value.ts';
import { type ChartReference, allowsVersion, readChart, workspacePath } from './config/chart.ts';

/** A chart that kustomize inflates. Its `folder` is the one in which kustomize looks. */
export interface KustomizeChart extends ChartReference {
  /** Where kustomize before 5.3 looked, and where `helm pull --untar` puts a chart. */
  readonly unversionedFolder: string;
  readonly hasKubeVersion: boolean;
  readonly namespace?: string;
  readonly includeCrds: boolean;
  readonly valuesFiles: readonly string[];
  readonly valuesInline?: Mapping;
}

/**
 * The charts of a kustomization, or of a HelmChartInflationGenerator. Their paths start at `base`.
 */
export function kustomizeChartsOf(
  document: Value,
  base: string,
  locateField: (path: FieldPath) => Location,
): KustomizeChart[] {
  const isGenerator = kustomizeField(document, 'kind') === 'HelmChartInflationGenerator';
  const entries = isGenerator
    ? [[]]
    : ['helmCharts.*', 'helmChartInflationGenerator.*'].flatMap((pattern) =>
        kustomizeFields(document, pattern),
      );
  return entries.map((path) => {
    const entry = mappingAt(document, ...path);
    const fields = Object.entries(textsOf(entry));
    // Each second name is the field's name in the deprecated helmChartInflationGenerator.
    const text = (...names: string[]): string | undefined =>
      fields.find(([key]) => names.includes(key.toLowerCase()))?.[1] || undefined;
    const name = text('name', 'chartname') ?? '';
    const [repo, version] = [text('repo', 'chartrepourl'), text('version', 'chartversion')];
    const home = text('charthome') ?? kustomizeField(document, 'helmGlobals.chartHome') ?? 'charts';
    const locate = (): Location => locateField(path);
    const parent = repo && version ? [home, `${name}-${version}`] : [home];
    return {
      name,
      repo,
      version,
      folder: workspacePath(base, [...parent, name], locate),
      unversionedFolder: workspacePath(base, [home, name], locate),
      hasKubeVersion: text('kubeversion') !== undefined,
      namespace: text('namespace', 'releasenamespace'),
      includeCrds: text('includecrds') === 'true',
      valuesFiles: ['valuesFile', 'additionalValuesFiles.*']
        .flatMap((pattern) => kustomizeFields(entry, pattern))
        .map((field) => joinPath(base, stringAt(entry, ...field) ?? '')),
      valuesInline: kustomizeFields(entry, 'valuesInline').map((at) => mappingAt(entry, ...at))[0],
      locate,
    };
  });
}

/** Where the workspace has the chart, or else where a pull will put it. */
export function vendoredFolderOf(root: string, chart: KustomizeChart): string {
  if (readChart(root, chart.folder)) return chart.folder;
  const unversioned = readChart(root, chart.unversionedFolder);
  return unversioned && allowsVersion(chart, unversioned.version)
    ? chart.unversionedFolder
    : chart.folder;
}
