import { listIfAllowed } from '../../cluster/list.ts';
import type { KubeObject } from '../../kubernetes/object.ts';
import { unique } from '../../support/collections.ts';
import { stringAt } from '../../yaml/value.ts';
import { dropsReplicas } from '../plan/fields/transfer.ts';
import type { Observation } from '../plan/observation.ts';
import type { PackageTarget } from '../target.ts';
import type { DeploymentTargets } from '../targets.ts';
import { neighboursOf } from './neighbours.ts';

const AUTOSCALER = { group: 'autoscaling', kind: 'HorizontalPodAutoscaler' };
/** The second is KEDA's, which makes an autoscaler only after it is applied. */
const SCALER_KINDS = new Set([AUTOSCALER.kind, 'ScaledObject']);

/** The keys of the workloads that stop setting `replicas`, and that an autoscaler targets. */
export async function autoscaledWorkloads(
  targets: DeploymentTargets,
  target: PackageTarget,
  { manifests, live }: Pick<Observation, 'manifests' | 'live'>,
): Promise<Set<string>> {
  const workloads = manifests.filter(({ key, object }) => {
    const existing = live.get(key);
    return existing && dropsReplicas(object, existing);
  });
  if (workloads.length === 0) return new Set();

  const namespaces = unique(workloads.map(({ address }) => address.namespace));
  const listed = await Promise.all(
    namespaces.map((namespace) => listIfAllowed(target.cluster, AUTOSCALER, namespace)),
  );
  const { readable } = await neighboursOf(targets, target);
  const declared = readable.flatMap((it) => it.declarations.resources.map(({ object }) => object));
  const scaled = new Set(
    [...listed.flat(), ...declared]
      .filter(({ kind }) => SCALER_KINDS.has(kind))
      .map((scaler) => scaleTargetOf(scaler, target.cluster.context.namespace)),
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
