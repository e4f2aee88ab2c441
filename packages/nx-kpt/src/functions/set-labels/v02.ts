import { type Resource, groupKindOf, isLocalConfig } from '../../kubernetes/object.ts';
import { putString } from '../../values/assign.ts';
import { type Mapping, mappingAt, mappingsAt, valueAt } from '../../yaml/value.ts';
import type { KrmFunction } from '../function.ts';
import { entriesOfConfig, requireConfig } from '../shared/config.ts';
import { ensureMappingAt, putEntries } from '../shared/fields.ts';

export const setLabelsV020 = setLabels({ hasOptions: false });
export const setLabelsV02 = setLabels({ hasOptions: true });

function setLabels({ hasOptions }: { hasOptions: boolean }): KrmFunction {
  return {
    scope: 'resource',
    run({ resources, config }) {
      const labels = entriesOfConfig(requireConfig(config, 'SetLabels'), 'labels');
      if (Object.keys(labels).length === 0) {
        const message = 'set-labels has no labels to set.';
        return { resources, results: [{ severity: 'warning', message }] };
      }
      const setsSelectors =
        !hasOptions || valueAt(config, 'options', 'setSelectorLabels') !== false;
      for (const resource of resources)
        if (!isLocalConfig(resource.object)) label(resource, labels, setsSelectors);
      return { resources };
    },
  };
}

/** Unlike v0.1, it makes no template, leaves affinities alone and adds no key to optional selectors. */
function label(
  resource: Resource,
  labels: Readonly<Record<string, string>>,
  setsSelectors: boolean,
): void {
  const add = (parent: Mapping | undefined, ...path: string[]): void => {
    const [key = '', ...rest] = path;
    if (parent && rest.length > 0) add(ensureMappingAt(resource, [parent, key]), ...rest);
    else if (parent) putEntries(resource, [parent, key], labels);
  };
  const update = (parent: Mapping | undefined, selector: string): void => {
    const existing = mappingAt(parent, selector, 'matchLabels') ?? {};
    for (const [key, value] of Object.entries(labels))
      if (valueAt(existing, key) !== undefined) putString([existing, key], value);
  };
  const labelPods = (workload: Mapping | undefined): void => {
    const template = mappingAt(workload, 'spec', 'template');
    add(template, 'metadata', 'labels');
    for (const constraint of mappingsAt(template, 'spec', 'topologySpreadConstraints'))
      update(constraint, 'labelSelector');
  };
  const labelJob = (job: Mapping | undefined): void => {
    add(job, 'metadata', 'labels');
    if (setsSelectors || job !== resource.object) update(mappingAt(job, 'spec'), 'selector');
    labelPods(job);
  };

  const { object } = resource;
  const spec = mappingAt(object, 'spec');
  // Without `setSelectorLabels`, the selector at the top of the spec stays as it is.
  const selecting = setsSelectors ? object : undefined;
  const type = groupKindOf(object);
  add(object, 'metadata', 'labels');

  if (/\/(Deployment|ReplicaSet|DaemonSet)$|^apps\/StatefulSet$/.test(type)) {
    add(selecting, 'spec', 'selector', 'matchLabels');
    labelPods(object);
  }
  switch (type) {
    case '/Service':
      add(selecting, 'spec', 'selector');
      break;
    case '/ReplicationController':
      add(selecting, 'spec', 'selector');
      labelPods(object);
      break;
    case 'apps/StatefulSet':
      for (const claim of mappingsAt(spec, 'volumeClaimTemplates'))
        add(claim, 'metadata', 'labels');
      break;
    case 'batch/Job':
      labelJob(object);
      break;
    case 'batch/CronJob':
      labelJob(mappingAt(spec, 'jobTemplate'));
      break;
    case 'policy/PodDisruptionBudget':
      update(mappingAt(selecting, 'spec'), 'selector');
      break;
    case 'networking.k8s.io/NetworkPolicy':
      for (const peer of [
        mappingAt(selecting, 'spec'),
        ...peersOf(spec, 'ingress', 'from'),
        ...peersOf(spec, 'egress', 'to'),
      ])
        update(peer, 'podSelector');
  }
}

function peersOf(policy: Mapping | undefined, rules: string, side: string): Mapping[] {
  return mappingsAt(policy, rules).flatMap((rule) => mappingsAt(rule, side));
}
