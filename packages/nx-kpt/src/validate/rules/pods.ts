import { didYouMean } from '../../support/words.ts';
import {
  type Mapping,
  type Value,
  entriesOf,
  listAt,
  mappingAt,
  mappingsAt,
  stringAt,
  valueAt,
} from '../../yaml/value.ts';
import { type Fault, below, faultIf } from '../fault.ts';
import { definition } from '../schema/built-in.ts';
import { type Rule, type Rules, atMostOne, checkLabels, exactlyOne } from './rule.ts';

export const POD_RULES: Rules = {
  'core.v1.PodSpec': (pod, object) => {
    const claims = mappingsAt(object, 'spec', 'volumeClaimTemplates');
    const volumes = [
      ...mappingsAt(pod, 'volumes').flatMap((volume) => stringAt(volume, 'name') ?? []),
      ...claims.flatMap((claim) => stringAt(claim, 'metadata', 'name') ?? []),
    ];
    const mounts = ['initContainers', 'containers'].flatMap((list) =>
      listAt(pod, list).flatMap((container, index) =>
        below([list, index], checkMounts(container, volumes)),
      ),
    );
    return [...mounts, ...checkLabels(pod, 'nodeSelector')];
  },

  'core.v1.ResourceRequirements': (resources) =>
    entriesOf(mappingAt(resources, 'requests') ?? {}).flatMap(([name, request]) =>
      faultIf(
        amountOf(request) > amountOf(valueAt(resources, 'limits', name)) * (1 + 1e-12),
        ['requests', name],
        'must not be more than its limit',
      ),
    ),

  'core.v1.EnvVar': (variable) => atMostOne(variable, ['value', 'valueFrom']),
  'core.v1.EnvVarSource': oneFieldOf('core.v1.EnvVarSource'),
  'core.v1.EnvFromSource': (source) => exactlyOne(source, ['configMapRef', 'secretRef']),
  'core.v1.LifecycleHandler': oneFieldOf('core.v1.LifecycleHandler'),
  'core.v1.Probe': (probe) => exactlyOne(probe, ['exec', 'grpc', 'httpGet', 'tcpSocket']),
  'core.v1.Volume': (volume) =>
    atMostOne(
      volume,
      fieldsOf('core.v1.Volume').filter((field) => field !== 'name'),
    ),
};

function fieldsOf(name: string): string[] {
  return Object.keys(definition(name).properties ?? {});
}

function oneFieldOf(name: string): Rule {
  return (value: Mapping) => exactlyOne(value, fieldsOf(name));
}

function checkMounts(container: Value, volumes: readonly string[]): Fault[] {
  return listAt(container, 'volumeMounts').flatMap((mount, index) => {
    const name = stringAt(mount, 'name');
    if (name === undefined || volumes.includes(name)) return [];
    const remedy = didYouMean(name, volumes).trim();
    return [
      { path: ['volumeMounts', index, 'name'], reason: 'names no volume of the pod', remedy },
    ];
  });
}

/** The size of a quantity; not a number where it is none. */
function amountOf(quantity: Value | undefined): number {
  if (typeof quantity !== 'string') return typeof quantity === 'number' ? quantity : NaN;
  const [, digits = quantity, prefix, binary] = /^([\d.]+)([numkKMGTPE])(i?)$/.exec(quantity) ?? [];
  const power = prefix ? 'num kMGTPE'.indexOf(prefix.replace('K', 'k')) - 3 : 0;
  return Number(digits) * (binary ? 1024 : 1000) ** power;
}
