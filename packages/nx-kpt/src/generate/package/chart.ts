import { posix } from 'node:path';
import { CHART_FILE, type ChartSource } from '../../helm/config/chart.ts';
import { withoutUrlCredentials } from '../../secrets/definition.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { isWithin } from '../../support/paths.ts';
import type { Assignments } from '../../values/write.ts';
import { writeYaml } from '../../yaml/write.ts';
import type { FileTree } from '../file-tree.ts';
import { type Texts, marked, namespaceFile, packageFiles } from './parts.ts';
import type { Place } from './place.ts';
import { namespaceOf } from './scaffold.ts';

const CONFIG_FILE = 'helm.yaml';
const VALUES_FILE = 'values.yaml';
const STEP = { image: 'gcr.io/kpt-fn/render-helm-chart:v0.2.2', configPath: CONFIG_FILE };
const REMOTE_CHART = /^((?:https?|oci):\/\/[^/]+(?:\/.*)?)\/([\w.-]+)(?:[@:]([^/:]+))?$/;
/** Helm refuses a longer release name. */
const LONGEST_RELEASE_NAME = 53;

const VALUES_TEXT = `# Values that override the chart's own. values.<environment>.yaml overrides these in turn.
`;

/** A package that renders one chart into a namespace of its own. Its first pull vendors the chart. */
export function chartFiles(tree: FileTree, place: Place, chart: string, given: Assignments): Texts {
  const { chartHome, ...chartArgs } = chart.includes('://')
    ? remoteChart(chart)
    : localChart(tree, place, chart);
  const namespace = namespaceOf(place, given);
  const releaseName = place.objectName.slice(-LONGEST_RELEASE_NAME).replace(/^-+/, '');
  const templateOptions = marked(
    { releaseName, namespace, includeCRDs: true, values: { valuesFiles: [VALUES_FILE] } },
    { namespace: 'namespace' },
  );
  const config = {
    apiVersion: 'fn.kpt.dev/v1alpha1',
    kind: 'RenderHelmChart',
    metadata: { name: place.name, annotations: { 'config.kubernetes.io/local-config': 'true' } },
    helmGlobals: { chartHome },
    helmCharts: [{ chartArgs, templateOptions }],
  };
  return {
    ...packageFiles(place, { namespace }, {}, [STEP]),
    ...namespaceFile(place, namespace),
    [CONFIG_FILE]: writeYaml(config),
    ...(!tree.has(posix.join(place.folder, VALUES_FILE)) && { [VALUES_FILE]: VALUES_TEXT }),
  };
}

function remoteChart(address: string): ChartSource & { chartHome: string } {
  if (withoutUrlCredentials(address) !== address) {
    throw new DiagnosticError('chart-address-invalid', '--chart would commit a password.', {
      remedy: 'Leave it out, and log in with "helm repo add" or "helm registry login".',
    });
  }
  const [, repo, name, version] = REMOTE_CHART.exec(address) ?? [];
  if (name === undefined || name.endsWith('.tgz')) throw notAChart(address);
  return { chartHome: 'charts', name, repo, version };
}

function localChart(
  tree: FileTree,
  { folder }: Place,
  path: string,
): ChartSource & { chartHome: string } {
  const chart = tree.resolve(path);
  if (!tree.has(posix.join(chart, CHART_FILE))) throw notAChart(path);
  if (isWithin(folder, chart)) {
    throw new DiagnosticError('chart-address-invalid', `${folder} is inside the chart.`, {
      remedy: 'Put the package beside the chart, or the chart in a folder of the package.',
    });
  }
  const chartHome = posix.relative(folder, posix.dirname(chart)) || '.';
  return { chartHome, name: posix.basename(chart) };
}

function notAChart(given: string): DiagnosticError {
  return new DiagnosticError('chart-address-invalid', `${given} does not name a chart.`, {
    remedy: `Give --chart a folder that has a ${CHART_FILE}, or <repository's URL>/<name>@<version>, where the URL starts with https:// or oci://.`,
  });
}
