import { posix } from 'node:path';
import {
  type KubeObject,
  type Resource,
  annotationOf,
  identityKey,
  identityOf,
} from '../kubernetes/object.ts';
import { asObject, missingFrom } from '../package/resources.ts';
import { escapes, joinPath } from '../support/paths.ts';
import { clone } from '../yaml/trivia.ts';
import { listAt, mappingAt } from '../yaml/value.ts';
import { restoreComments } from './external/comments.ts';
import type { FunctionInput, KrmFunction } from './function.ts';
import { invalidConfig, unusableConfig } from './shared/config.ts';
import { newResource } from './shared/generated.ts';

const TARGET_PATH = 'config.kubernetes.io/target-path';
/** These marked a function's config before kpt 1.0. Such a resource is never replaced. */
const FUNCTION_ANNOTATIONS = ['config.kubernetes.io/function', 'config.k8s.io/function'];

export const upsertResourceV01 = upsertResource({ takesList: false });
export const upsertResourceV02 = upsertResource({ takesList: true });

/** Its config replaces the resources with the same identity, or is added if there are none. */
function upsertResource({ takesList }: { takesList: boolean }): KrmFunction {
  return {
    scope: 'set',
    run(input) {
      const { config } = input;
      if (!config) throw unusableConfig(config, 'the resource to add or replace');
      const items = takesList && config.kind === 'List' ? listAt(config, 'items') : [config];
      const objects = items.map((item, index) => {
        const missing = missingFrom(item);
        if (missing)
          throw invalidConfig(`items[${index}] of this List has no ${missing}.`, 'Complete it.');
        return asObject(clone(item));
      });
      return {
        resources: objects.reduce(
          (resources, object) => upsert(object, { ...input, resources }),
          input.resources,
        ),
      };
    },
  };
}

function upsert(
  object: KubeObject,
  { resources, directory, packageOf }: FunctionInput,
): readonly Resource[] {
  const path = annotationOf(object, TARGET_PATH);
  if (path && escapes(path))
    throw invalidConfig(
      `the path ${path} is outside the package.`,
      `Make ${TARGET_PATH} a relative path inside it.`,
    );
  const annotations = mappingAt(object.metadata, 'annotations') ?? {};
  for (const name of [TARGET_PATH, ...FUNCTION_ANNOTATIONS]) delete annotations[name];

  const key = identityKey(identityOf(object));
  const matches = (other: Resource): boolean =>
    identityKey(identityOf(other.object)) === key &&
    !FUNCTION_ANNOTATIONS.some((name) => annotationOf(other.object, name)) &&
    (!path || path === posix.relative(packageOf?.(other.file) ?? directory, other.file));
  if (!resources.some(matches))
    return [
      ...resources,
      path ? { object, file: joinPath(directory, path) } : newResource(object, directory),
    ];

  return resources.map((resource) => {
    if (!matches(resource)) return resource;
    const replacement = clone(object);
    restoreComments(resource.object, replacement);
    return { ...resource, object: replacement };
  });
}
