import type { LiveObjects } from '../../cluster/cluster.ts';
import { substitutionsOf } from '../../kubernetes/mutation.ts';
import { ANNOTATIONS } from '../../package/annotations.ts';
import { lazy } from '../../support/collections.ts';
import { type ValueSources, resolveLateValues } from '../late-values/resolve.ts';
import { configKeysOf } from '../late-values/restart.ts';
import type { Manifest } from '../manifests.ts';
import { stage } from '../plan/stages.ts';
import type { Repository } from '../repository.ts';
import { isHook } from '../runs.ts';
import type { PackageTarget } from '../target.ts';

/** Fills in the late values of a package's manifests, as far as the cluster has them now. */
export async function observeLateValues(
  { sources, secrets }: Repository,
  { root, cluster }: PackageTarget,
  written: readonly Manifest[],
  existing: LiveObjects,
): Promise<{ manifests: readonly Manifest[]; valueSources?: ValueSources }> {
  const keys = new Set(written.filter(({ object }) => !isHook(object)).map(({ key }) => key));
  const packageSetting = lazy(() =>
    [root, ...sources.ancestors(root)]
      .map((folder) => sources.kptfile(folder).annotations[ANNOTATIONS.restartOnChange])
      .find(Boolean),
  );
  const manifests = written.map((manifest): Manifest => {
    const configKeys = configKeysOf(manifest, keys, packageSetting);
    return configKeys.length > 0
      ? { ...manifest, configKeys, unresolved: manifest.object }
      : manifest;
  });
  if (!manifests.some(({ unresolved }) => unresolved)) return { manifests };

  const others = await cluster.read(manifests.flatMap(substitutionsOf).map(({ source }) => source));
  secrets.addObjects(others.values());
  const declared = new Map(manifests.map(({ key, object }) => [key, object]));
  const valueSources = { live: new Map([...existing, ...others]), declared };
  const resolved = new Map<Manifest, Manifest>();
  for (const manifest of stage(manifests, ({ configKeys = [] }) => configKeys).stages.flat()) {
    const result = resolveLateValues(manifest, valueSources);
    resolved.set(manifest, result);
    declared.set(manifest.key, result.object);
  }
  return { manifests: manifests.map((it) => resolved.get(it) ?? it), valueSources };
}
