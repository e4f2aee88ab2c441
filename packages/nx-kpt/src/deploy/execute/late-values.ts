import type { Cluster, LiveObjects } from '../../cluster/cluster.ts';
import { substitutionsOf } from '../../kubernetes/mutation.ts';
import { type KubeObject, describeIdentity } from '../../kubernetes/object.ts';
import type { SecretMasker } from '../../secrets/masker.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { poll } from '../../support/poll.ts';
import { resolveLateValues } from '../desired/late-values.ts';
import type { Manifest } from '../desired/manifests.ts';
import type { ApplyOptions } from '../model/options.ts';

export interface Written {
  /** The package's objects so far: as the server gave them, and as they were sent. */
  readonly objects: LiveObjects;
  readonly declared: ReadonlyMap<string, KubeObject>;
  readonly secrets: SecretMasker;
}

/**
 * A manifest with its late values as the cluster has them now. A field may appear only after its
 * object is ready, as a load balancer's address does, so this waits for it.
 */
export async function awaitLateValues(
  cluster: Cluster,
  manifest: Manifest,
  { objects, declared, secrets }: Written,
  options: ApplyOptions,
): Promise<Manifest> {
  if (!manifest.unresolved) return manifest;
  const addresses = substitutionsOf(manifest).map(({ source }) => source);
  let missing = '';
  const resolved = await poll(
    { ...options, timeout: options.wait ? options.timeout : 0 },
    async () => {
      const sources = await cluster.read(addresses);
      secrets.addObjects(sources.values());
      const result = resolveLateValues(manifest, {
        live: new Map([...objects, ...sources]),
        declared,
      });
      if (!result.unknown?.length) return result;
      if (!missing && options.wait) options.progress(`waiting for ${result.unknown.join(', ')}`);
      missing = result.unknown.join(', ');
      return undefined;
    },
  );
  if (resolved) return resolved;
  throw new DiagnosticError(
    'mutation-source-missing',
    `${describeIdentity(manifest.address)} needs ${missing}, which is not set.`,
    {
      at: manifest,
      remedy: 'Check the path. If a controller sets that field, run this again when it has.',
    },
  );
}
