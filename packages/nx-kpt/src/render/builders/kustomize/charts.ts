import { join } from 'node:path';
import { requireVendored, stageChart } from '../../../helm/chart-folders.ts';
import type { ChartReference } from '../../../helm/config/chart.ts';
import { kubeVersionOf } from '../../../helm/context.ts';
import { type KustomizeChart, vendoredFolderOf } from '../../../helm/kustomize-charts.ts';
import { flag, runHelm } from '../../../helm/program.ts';
import { predictRelease } from '../../../helm/template/predict.ts';
import type { Resource } from '../../../kubernetes/object.ts';
import { flatMapAsync } from '../../../support/collections.ts';
import type { BuildContext } from '../builder.ts';
import type { KustomizeInputs } from './inputs.ts';

/** A chart of `helmCharts`, at the folder where the workspace keeps it. */
export function vendoredChart(root: string, chart: KustomizeChart): ChartReference {
  return { ...chart, folder: vendoredFolderOf(root, chart) };
}

/** Puts each chart where kustomize looks, so that it downloads none. Gives the flags it needs. */
export async function stageCharts(
  context: BuildContext,
  charts: readonly KustomizeChart[],
  stage: string,
): Promise<string[]> {
  const { sources, variables } = context;
  const [first] = charts;
  if (!first) return [];
  for (const chart of charts) {
    const vendored = vendoredChart(sources.root, chart);
    requireVendored(sources.root, vendored);
    stageChart(sources, vendored.folder, join(stage, chart.folder));
  }
  // Check for helm first, since kustomize's message for a missing helm is obscure.
  await runHelm(['version'], { env: variables }, () => first.locate());
  // Omit the flag if a chart has its own kubeVersion, which the flag would override.
  const version = charts.some(({ hasKubeVersion }) => hasKubeVersion)
    ? undefined
    : kubeVersionOf(context);
  return ['--enable-helm', ...flag('helm-kube-version', version)];
}

export function predictCharts(context: BuildContext, inputs: KustomizeInputs): Promise<Resource[]> {
  const { kustomization: file, files } = inputs;
  const owner = { file, directory: context.sources.ancestors(file)[0] ?? '.' };
  return flatMapAsync(inputs.charts, (chart) =>
    predictRelease(context, owner, {
      ...chart,
      chart: vendoredChart(context.sources.root, chart),
      namespace: chart.namespace ?? 'default',
      valuesFiles: chart.valuesFiles.filter((each) => files.has(each)),
      valuesMerge: 'override',
    }),
  );
}
