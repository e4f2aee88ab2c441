import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { escapes, joinPath } from '../../support/paths.ts';
import { pathsBelow } from '../../upstream/files.ts';
import type { PullResult } from '../../upstream/report.ts';
import {
  CHART_FILE,
  CHART_LOCK_FILE,
  type ChartReference,
  allowsVersion,
  bundles,
  isRemoteDependency,
  localPathOf,
  readChart,
  subchartFolder,
} from '../config/chart.ts';
import { publicRepo } from './download.ts';
import { type ChartLock, type LockedChart, readLock } from './lock.ts';
import type { VendorOptions } from './vendor.ts';

export interface ChartPullOptions extends VendorOptions {
  /** Only say what is newer. */
  readonly check?: boolean;
  /** Take the newest version that each reference allows, and not the locked one. */
  readonly update?: boolean;
}

/**
 * Vendors the charts that the package at `directory` uses, and records them in its lock file.
 * Where all of them are there already, it runs no program.
 */
export async function pullCharts(
  root: string,
  directory: string,
  used: readonly ChartReference[],
  options: ChartPullOptions,
): Promise<PullResult> {
  if (used.length === 0 && !existsSync(join(root, directory, CHART_LOCK_FILE)))
    return { lines: [], isOutdated: false };
  const lock = readLock(root, directory);
  const charts = distinct(used.flatMap((chart) => remoteChartsOf(root, chart, lock, options)));
  // Import the checking and downloading code late, since most pulls have nothing to do.
  if (options.check) {
    const { checkCharts } = await import('./check.ts');
    return checkCharts(root, directory, charts, options.variables);
  }

  const wanted = charts.flatMap((chart) => {
    const entry = lock.get(chart.folder);
    const locked = entry && !options.update && satisfies(entry, chart) ? entry : undefined;
    return locked && isComplete(root, chart.folder, locked) ? [] : { chart, locked };
  });
  const unlocked = [...lock.keys()].filter((folder) => charts.every((it) => it.folder !== folder));
  const isUsed = (folder: string): boolean => used.some((chart) => chart.folder === folder);
  const plan = {
    wanted,
    unused: unlocked.filter((folder) => !isUsed(folder)),
    takenOver: unlocked.filter(isUsed),
  };
  if (wanted.length === 0 && unlocked.length === 0) return { lines: [], isOutdated: false };
  const { vendorCharts } = await import('./vendor.ts');
  return { lines: await vendorCharts(root, directory, plan, options), isOutdated: false };
}

/**
 * What a pull manages for one reference: the chart itself, or else the dependencies that it lacks.
 * A chart that someone put in place by hand is left alone until an update is asked for.
 */
function remoteChartsOf(
  root: string,
  chart: ChartReference,
  lock: ChartLock,
  { check, update }: ChartPullOptions,
): ChartReference[] {
  const present = readChart(root, chart.folder);
  const isByHand = present && !lock.has(chart.folder) && allowsVersion(chart, present.version);
  if (chart.repo !== undefined && (!isByHand || check || update)) return [chart];
  return remoteDependenciesOf(root, chart.folder, lock, []);
}

function remoteDependenciesOf(
  root: string,
  folder: string,
  lock: ChartLock,
  parents: readonly string[],
): ChartReference[] {
  if (escapes(folder) || parents.includes(folder)) return [];
  return (readChart(root, folder)?.dependencies ?? []).flatMap((dependency) => {
    const subchart = subchartFolder(folder, dependency);
    if (!lock.has(subchart) && bundles(root, folder, dependency)) return [];
    const path = localPathOf(dependency);
    if (path !== undefined)
      return remoteDependenciesOf(root, joinPath(folder, path), lock, [...parents, folder]);
    const locate = (): { file: string } => ({ file: posix.join(folder, CHART_FILE) });
    return isRemoteDependency(dependency) ? { ...dependency, folder: subchart, locate } : [];
  });
}

/** Whether a chart has all its files. Without a template, `apply` would prune its objects. */
function isComplete(root: string, folder: string, { version, fileCount }: LockedChart): boolean {
  if (readChart(root, folder)?.version !== version) return false;
  return [...pathsBelow(join(root, folder))].length >= fileCount;
}

function satisfies(locked: LockedChart, chart: ChartReference): boolean {
  const isSameChart = locked.name === chart.name && locked.repo === publicRepo(chart.repo);
  return isSameChart && allowsVersion(chart, locked.version);
}

function distinct(charts: readonly ChartReference[]): ChartReference[] {
  const byFolder = new Map<string, ChartReference>();
  for (const chart of charts) {
    const other = byFolder.get(chart.folder) ?? chart;
    if (other.version !== chart.version || publicRepo(other.repo) !== publicRepo(chart.repo)) {
      const reason = `two different charts would be pulled into ${chart.folder}.`;
      throw new DiagnosticError('chart-folder-shared', reason, {
        at: chart.locate(),
        remedy: 'Give both the same repo and version, or give one of them another chartHome.',
      });
    }
    byFolder.set(chart.folder, other);
  }
  return [...byFolder.values()];
}
