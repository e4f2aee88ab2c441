import type { Resource } from '../kubernetes/object.ts';
import { joinPath } from '../support/paths.ts';
import { putString } from '../values/assign.ts';
import { textsOf } from '../yaml/trivia.ts';
import {
  type Mapping,
  ensureMapping,
  listAt,
  mappingAt,
  mappingsAt,
  stringAt,
  valueAt,
} from '../yaml/value.ts';
import type { KrmFunction } from './function.ts';
import { invalidConfig } from './shared/config.ts';
import { ensureMappingAt } from './shared/fields.ts';
import { invalidResource } from './shared/generated.ts';

const SETTER = 'project-id';
const ANNOTATION = 'cnrm.cloud.google.com/project-id';
const CONFIG_CONNECTOR = /^(?!core\.)\w+\.cnrm\.cloud\.google\.com\/\w+$/;

/** Gives a project to each package's setters and each Config Connector resource that has none. */
export const setProjectId: KrmFunction = {
  scope: 'set',
  run({ resources, config }) {
    const projectId = textsOf(mappingAt(config, 'data'))[SETTER];
    if (!projectId)
      throw invalidConfig(
        'set-project-id has no project to set.',
        `Set "${SETTER}" in its config.`,
      );

    for (const resource of resources) {
      const { apiVersion, kind, metadata } = resource.object;
      if (kind === 'Kptfile') {
        const setters = settersOf(resource, resources);
        if (!textsOf(setters)[SETTER]) putString([setters, SETTER], projectId);
      }
      if (
        CONFIG_CONNECTOR.test(apiVersion) &&
        valueAt(metadata, 'annotations', ANNOTATION) === undefined
      )
        putString([ensureMappingAt(resource, [metadata, 'annotations']), ANNOTATION], projectId);
    }
    return { resources };
  },
};

/** The values of a Kptfile's first apply-setters step, which is added if there is none. */
function settersOf(kptfile: Resource, resources: readonly Resource[]): Mapping {
  const pipeline = ensureMapping(kptfile.object, 'pipeline');
  const step = mappingsAt(pipeline, 'mutators').find((mutator) =>
    stringAt(mutator, 'image')?.includes('apply-setters'),
  );
  if (!step) {
    const configMap = {};
    pipeline.mutators = [
      ...listAt(pipeline, 'mutators'),
      { image: 'gcr.io/kpt-fn/apply-setters:v0.2', configMap },
    ];
    return configMap;
  }
  const inline = mappingAt(step, 'configMap');
  if (inline) return inline;
  const configFile = joinPath(kptfile.file, '..', stringAt(step, 'configPath') ?? '');
  const config = resources.find(({ file }) => file === configFile);
  if (config) return ensureMappingAt(config, [config.object, 'data']);
  throw invalidResource(
    kptfile,
    'has an apply-setters step whose config set-project-id cannot find.',
    'Give that step a configMap, or a configPath that set-project-id selects.',
  );
}
