import { attemptOr } from '../../support/diagnostic.ts';
import { readYaml } from '../../yaml/read.ts';
import { valueAt } from '../../yaml/value.ts';
import type { Files } from '../files.ts';
import type { Manifest } from './manifests.ts';
import { linesWithOldMarkers } from './old-markers.ts';
import type { Report } from './report.ts';

const OLD_FUNCTION =
  'this configures a function for "kpt fn run". To run it on every render, add it to the pipeline.';

/** Metadata that meant something to kpt v0 alone. */
const OLD_METADATA = [
  ['annotations', 'config.kubernetes.io/function', OLD_FUNCTION],
  ['annotations', 'config.k8s.io/function', OLD_FUNCTION],
  [
    'labels',
    'cli-utils.sigs.k8s.io/inventory-id',
    'this is an old inventory template. Run "kpt live migrate" before the next apply.',
  ],
] as const;

/** Lists what a converted file still holds of kpt v0. */
export function reportLeftovers(files: Files, manifest: Manifest, report: Report): void {
  const { file } = manifest;
  const text = attemptOr('', () => files.read(file));
  for (const line of linesWithOldMarkers(text)) {
    const marker = /#\s*(\{\s*"\$[\w-]+"\s*:\s*"[^"]*"\s*\})\s*$/.exec(
      text.split('\n')[line - 1] ?? '',
    );
    report.add(
      'leftAlone',
      { file, line },
      `the marker ${marker?.[1] ?? 'here'} has no complete definition, or is not on a field that it can fill.`,
    );
  }
  if (manifest.text === undefined || manifest.isIgnored) return;
  for (const { value, line } of readYaml(text, file)) {
    if (valueAt(value, 'kind') === 'ResourceGroup') continue;
    for (const [field, key, advice] of OLD_METADATA) {
      if (valueAt(value, 'metadata', field, key) !== undefined)
        report.add('leftAlone', { file, line }, advice);
    }
  }
}
