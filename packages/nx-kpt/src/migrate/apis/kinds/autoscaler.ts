import { type Mapping, ensureMapping, mappingAt, mappingsAt } from '../../../yaml/value.ts';
import type { Conversion, Move } from '../conversion.ts';
import { fillField, moveField, removeField } from '../fields.ts';

const FLAT_METRICS = 'autoscaling/v2beta1';

const SOURCES = ['containerResource', 'external', 'object', 'pods', 'resource'];

/** Each old field of a target, its new name and its type. Of two, the server took the first. */
const TARGETS = [
  ['targetAverageUtilization', 'averageUtilization', 'Utilization'],
  ['averageValue', 'averageValue', 'AverageValue'],
  ['targetValue', 'value', 'Value'],
  ['targetAverageValue', 'averageValue', 'AverageValue'],
] as const;

const METRIC = [
  ['metricName', 'name'],
  ['selector', 'selector'],
  ['metricSelector', 'selector'],
] as const;

const inSource = (field: string): RegExp =>
  new RegExp(`(?<=^spec/metrics/([^/]+/)?(${SOURCES.join('|')}))/${field}(?=/|$)`);

const MOVES: readonly Move[] = [
  [inSource('target'), '/describedObject'],
  ...METRIC.map(([old, name]): Move => [inSource(old), `/metric/${name}`]),
  ...TARGETS.map(([old, name]): Move => [inSource(old), `/target/${name}`]),
];

export const autoscaler: Conversion = {
  convert(object, { from }) {
    if (from !== FLAT_METRICS) return;
    for (const metric of mappingsAt(object, 'spec', 'metrics')) {
      moveField(mappingAt(metric, 'object') ?? {}, 'target', 'describedObject');
      for (const source of SOURCES) convertSource(mappingAt(metric, source) ?? {});
    }
    // Remove these status fields, which the server writes and would refuse in their old form.
    removeField(mappingAt(object, 'status') ?? {}, 'currentMetrics');
  },

  moves: (from) => (from === FLAT_METRICS ? MOVES : []),
};

function convertSource(source: Mapping): void {
  for (const [old, name] of METRIC) moveField(source, old, 'metric', name);
  for (const [old, name, type] of TARGETS) {
    if ((source[old] ?? null) === null || source.target !== undefined) {
      removeField(source, old);
      continue;
    }
    moveField(source, old, 'target', name);
    fillField(ensureMapping(source, 'target'), 'type', type, name);
  }
}
