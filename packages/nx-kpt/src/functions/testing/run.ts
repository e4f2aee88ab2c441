import { stringify } from 'yaml';
import { imageOf } from '../../package/image.ts';
import { parseResources } from '../../package/resources.ts';
import { findBuiltIn } from '../catalog.ts';

const asText = (input) =>
  typeof input === 'string'
    ? input
    : [input]
        .flat()
        .map((item) => stringify(item, { compat: 'yaml-1.1', aliasDuplicateObjects: false }))
        .join('---\n');

export const resourcesOf = (input, file = 'app/resources.yaml') =>
  parseResources(asText(input), file, 'app');

export const object = (apiVersion, kind, name, fields = {}) => ({
  apiVersion,
  kind,
  ...fields,
  metadata: { name, ...fields.metadata },
});

export const configMap = (data, name = 'function-input') =>
  object('v1', 'ConfigMap', name, { data });

export const ownConfig = (kind, fields) => object('fn.kpt.dev/v1alpha1', kind, 'config', fields);

/** Runs the built-in for an image over objects or YAML text. */
export function run(image, config, input) {
  const { resources, results = [] } = findBuiltIn(imageOf({ image })).run({
    resources: resourcesOf(input),
    config: config && resourcesOf(config)[0].object,
    directory: 'app',
  });
  return { objects: resources.map((resource) => resource.object), results };
}
