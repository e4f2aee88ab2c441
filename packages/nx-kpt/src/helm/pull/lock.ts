import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { readText } from '../../support/files.ts';
import { type File, type Files, pathsOf } from '../../upstream/files.ts';
import { readYaml } from '../../yaml/read.ts';
import { textsOf } from '../../yaml/trivia.ts';
import { type Mapping, mappingsAt } from '../../yaml/value.ts';
import { writeYaml } from '../../yaml/write.ts';
import { CHART_LOCK_FILE } from '../config/chart.ts';
import type { ChartVersion, DownloadedChart } from './download.ts';

const HEADING = '# Written by the pull target of nx-kpt. Commit it.\n';

export interface LockedChart extends ChartVersion {
  /** A hash of the vendored files, to detect an edited chart without a download. */
  readonly contentDigest: string;
  /** The number of vendored files, to detect a partial checkout without reading them. */
  readonly fileCount: number;
  readonly dependencies: readonly ChartVersion[];
}

/** By the chart's folder, from the workspace's root. */
export type ChartLock = ReadonlyMap<string, LockedChart>;

export function readLock(root: string, directory: string): ChartLock {
  const file = posix.join(directory, CHART_LOCK_FILE);
  if (!existsSync(join(root, file))) return new Map();
  const [document] = readYaml(readText(root, file), file);
  return new Map(
    mappingsAt(document?.value, 'charts').map((entry) => {
      const { folder = '', contentDigest = '', fileCount = 0 } = textsOf(entry);
      const dependencies = mappingsAt(entry, 'dependencies').map(versionIn);
      return [
        posix.join(directory, folder),
        { ...versionIn(entry), contentDigest, fileCount: Number(fileCount), dependencies },
      ];
    }),
  );
}

export function formatLock(lock: ChartLock, directory: string): string {
  const charts = [...lock]
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .map(([folder, { dependencies, ...chart }]) => ({
      folder: posix.relative(directory, folder),
      ...chart,
      dependencies: dependencies.length > 0 ? dependencies.map((each) => ({ ...each })) : undefined,
    }));
  return HEADING + writeYaml({ charts });
}

export function lockedChartOf({ files, ...chart }: DownloadedChart): LockedChart {
  return { ...chart, contentDigest: contentDigestOf(files), fileCount: files.size };
}

export function contentDigestOf(files: Files): string {
  const digest = createHash('sha256');
  for (const path of pathsOf(files))
    digest.update(JSON.stringify([path, bytesOf(files.get(path))]));
  return `sha256:${digest.digest('hex')}`;
}

/** A file's content with normalised line endings, since checkouts differ in those. */
function bytesOf(file: File | undefined): string | undefined {
  return file?.content.toString('latin1').replaceAll('\r\n', '\n');
}

function versionIn(entry: Mapping): ChartVersion {
  const { name = '', repo = '', version = '', digest = '' } = textsOf(entry);
  return { name, repo, version, digest };
}
