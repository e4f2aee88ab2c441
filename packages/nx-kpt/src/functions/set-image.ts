import { type KubeObject, isCrd } from '../kubernetes/object.ts';
import { didYouMean } from '../support/words.ts';
import { putString } from '../values/assign.ts';
import { textAt } from '../yaml/trivia.ts';
import type { KrmFunction } from './function.ts';
import { entriesOfConfig, invalidConfig, isConfigMap, requireConfig } from './shared/config.ts';
import { type FieldSpec, additionalSpecs, fieldsNamedBy } from './shared/field-specs.ts';
import { compileRegex } from './shared/regex.ts';

interface FunctionVersion {
  readonly fields: readonly FieldSpec[];
  /** Whether a config with both a tag and a digest is accepted, and means the digest. */
  readonly digestWins?: boolean;
  /** Whether a ConfigMap may hold nothing but the function's settings. */
  readonly refusesUnknown?: boolean;
}

const SETTINGS = ['name', 'newName', 'newTag', 'digest'];
const WORKLOADS = ['Deployment', 'StatefulSet', 'ReplicaSet', 'DaemonSet'];
const BOTH_LISTS = ['containers', 'initContainers'];

const imagesOfPod = (lists: string[], type: Partial<FieldSpec> = {}): FieldSpec[] =>
  lists.map((list) => ({ ...type, path: `spec/${list}[]/image` }));
const imagesOfTemplate = (lists: string[], type: Partial<FieldSpec> = {}): FieldSpec[] =>
  lists.map((list) => ({ ...type, path: `spec/template/spec/${list}[]/image` }));

export const setImageV01 = setImage({
  fields: [...imagesOfPod(BOTH_LISTS), ...imagesOfTemplate(BOTH_LISTS)],
});

export const setImageV02 = setImage({
  fields: [
    ...imagesOfPod(BOTH_LISTS, { version: 'v1', kind: 'Pod' }),
    ...WORKLOADS.flatMap((kind) =>
      imagesOfTemplate(BOTH_LISTS, { group: 'apps', version: 'v1', kind }),
    ),
  ],
  refusesUnknown: true,
});

/** This version misspells `initContainers`, and so never changes them. */
export const setImageUnstable = setImage({
  fields: [
    ...imagesOfPod(['containers'], { kind: 'Pod' }),
    ...WORKLOADS.flatMap((kind) => imagesOfTemplate(['containers'], { kind })),
  ],
  digestWins: true,
  refusesUnknown: true,
});

function setImage(functionVersion: FunctionVersion): KrmFunction {
  return {
    scope: 'resource',
    run({ resources, config: given }) {
      const config = requireConfig(given, 'SetImage');
      const rewrite = rewriterOf(config, functionVersion);
      const specs = [
        ...additionalSpecs(config, 'additionalImageFields'),
        ...functionVersion.fields,
      ].map((spec) => ({ ...spec, create: false }));
      for (const resource of resources.filter(({ object }) => !isCrd(object))) {
        for (const slot of fieldsNamedBy(specs, resource)) {
          const image = rewrite(textAt(...slot) ?? '');
          if (image !== undefined) putString(slot, image);
        }
      }
      return { resources };
    },
  };
}

/** A function that gives an image's replacement, if the config is about that image. */
function rewriterOf(
  config: KubeObject,
  functionVersion: FunctionVersion,
): (image: string) => string | undefined {
  const settings = entriesOfConfig(config, 'image');
  const { name, newName, newTag, digest } = settings;
  const unknown = Object.keys(settings).find((key) => !SETTINGS.includes(key));
  if (unknown !== undefined && isConfigMap(config) && functionVersion.refusesUnknown) {
    fail(
      `has no setting "${unknown}".`,
      `${didYouMean(unknown, SETTINGS)}It has ${SETTINGS.join(', ')}.`,
    );
  }
  if (!name) fail('does not say which image to change.', 'Set "name".');
  if (!newName && !newTag && !digest)
    fail('has nothing to change the image to.', 'Set "newName", "newTag" or "digest".');
  if (newTag && digest && !functionVersion.digestWins)
    fail('has both a new tag and a digest.', 'Remove "newTag" or "digest".');

  // As in kustomize, the name is a regular expression.
  const matches = compileRegex(`^${name}(:[\\w.{}-]*)?(@sha256:[\\w.{}-]*)?$`);
  const newVersion = digest ? `@${digest}` : newTag && `:${newTag}`;
  return (image) => {
    if (!matches(image)) return undefined;
    // A colon before the last slash belongs to the registry's port.
    const [version = ''] = /[:@][^/]*$/.exec(image) ?? [];
    return (newName || image.slice(0, image.length - version.length)) + (newVersion || version);
  };
}

function fail(reason: string, remedy: string): never {
  throw invalidConfig(`set-image ${reason}`, remedy);
}
