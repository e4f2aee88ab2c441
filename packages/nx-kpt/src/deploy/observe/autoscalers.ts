import { listIfAllowed } from '../../cluster/list.ts';
import type { KubeObject } from '../../kubernetes/object.ts';
import { unique } from '../../support/collections.ts';
import { stringAt } from '../../yaml/value.ts';
import { dropsReplicas } from '../fields/transfer.ts';
import type { DeployUnit } from '../unit.ts';
import { findClusterPackages } from './find-cluster-packages.ts';
import type { Observation } from './observation.ts';
import type { OtherPackages } from './other-packages.ts';

const AUTOSCALER = { group: 'autoscaling', kind: 'HorizontalPodAutoscaler' };
/** The second is KEDA's, which makes an autoscaler only after it is applied. */
const SCALER_KINDS = new Set([AUTOSCALER.kind, 'ScaledObject']);

/** The keys of the workloads that stop setting `replicas`, and that an autoscaler targets. */
export async function autoscaledWorkloads(
  others: OtherPackages,
  unit: DeployUnit,
  { manifests, live }: Pick<Observation, 'manifests' | 'live'>,
): Promise<Set<string>> {
  const workloads = manifests.filter(({ key, object }) => {
    const existing = live.get(key);
    return existing && dropsReplicas(object, existing);
  });
  if (workloads.length === 0) return new Set();

  const namespaces = unique(workloads.map(({ address }) => address.namespace));
  const listed = await Promise.all(
    namespaces.map((namespace) => listIfAllowed(unit.cluster, AUTOSCALER, namespace)),
  );
  const { readable } = await findClusterPackages(others, unit);
  const declared = readable.flatMap((it) => it.declarations.resources.map(({ object }) => object));
  const scaled = new Set(
    [...listed.flat(), ...declared]
      .filter(({ kind }) => SCALER_KINDS.has(kind))
      .map((scaler) => scaleTargetOf(scaler, unit.cluster.context.namespace)),
  );
  return new Set(
    workloads
      .filter(({ address: { kind, namespace, name } }) =>
        scaled.has(`${kind}/${namespace}/${name}`),
      )
      .map(({ key }) => key),
  );
}

function scaleTargetOf(scaler: KubeObject, defaultNamespace: string): string {
  const kind = stringAt(scaler, 'spec', 'scaleTargetRef', 'kind') ?? 'Deployment';
  const name = stringAt(scaler, 'spec', 'scaleTargetRef', 'name') ?? '';
  return `${kind}/${scaler.metadata.namespace || defaultNamespace}/${name}`;
}
