import { posix } from 'node:path';
import { ANNOTATIONS } from '../../package/annotations.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { isWithin } from '../../support/paths.ts';
import type { Assignments } from '../../values/write.ts';
import type { Mapping } from '../../yaml/value.ts';
import { writeYaml } from '../../yaml/write.ts';
import type { FileTree } from '../file-tree.ts';
import { type Texts, marked, namespaceFile, packageFiles } from './parts.ts';
import type { Place } from './place.ts';
import { namespaceOf } from './scaffold.ts';

/** A project that builds an image. */
export interface Service {
  readonly name: string;
  readonly folder: string;
  /** The outputs of each of its targets, from the workspace's root. */
  readonly outputs: ReadonlyMap<string, readonly string[]>;
  /** Where the user says that the image's name is, as `target#file`. */
  readonly imageFrom?: string;
}

/** Holds the manifests where the package shares the service's folder. */
const RESOURCES_FOLDER = 'k8s';
const PORT = 8080;

const IMAGE_TARGET = /docker|container|image/i;
const IMAGE_FILE = /^[^*{!]*\.(txt|image|ref)$/;

/** A Deployment that runs the service's newest image, and a Service in front of it. */
export function serviceFiles(
  tree: FileTree,
  place: Place,
  service: Service,
  given: Assignments,
): Texts {
  const { objectName: name, folder, parent } = place;
  if (place.inherited.has('image')) {
    throw new DiagnosticError(
      'setter-overridden',
      `the package ${parent ?? ''} sets "image", which would override the build's.`,
      {
        remedy: 'Rename that setter, or put this package outside it.',
      },
    );
  }
  const namespace = namespaceOf(place, given);
  const sharesFolder = isWithin(service.folder, folder);
  const manifests = Object.entries({
    ...namespaceFile(place, namespace),
    'deployment.yaml': writeYaml(deploymentOf(name, namespace)),
    'service.yaml': writeYaml(serviceOf(name, namespace)),
  }).map(
    ([file, text]) => [posix.join(sharesFolder ? RESOURCES_FOLDER : '.', file), text] as const,
  );
  const settings = {
    [ANNOTATIONS.fromTarget]: `image=${service.name}:${imageSourceOf(tree, service, name)}`,
    [ANNOTATIONS.resources]: sharesFolder ? RESOURCES_FOLDER : undefined,
  };
  const values = { namespace, image: name, replicas: '1', port: String(PORT) };
  return { ...packageFiles(place, values, settings), ...Object.fromEntries(manifests) };
}

/** The target and file that give the image, as `target#file`. */
function imageSourceOf(
  tree: FileTree,
  { name, outputs, imageFrom }: Service,
  objectName: string,
): string {
  const all = [...outputs.keys()];
  const unknown = (reason: string): DiagnosticError =>
    new DiagnosticError('image-target-unknown', reason, {
      remedy: `Name the target and the file that it writes the image's name to: --image-from=<target>#<file>. Its targets are: ${all.join(', ') || 'none'}.`,
    });
  if (imageFrom !== undefined) {
    const [target = '', file] = imageFrom.split('#');
    if (outputs.has(target) && file) return imageFrom;
    throw unknown(`${imageFrom} is not a target of ${name} and a file.`);
  }

  const likely = [
    ...all.filter((each) => IMAGE_TARGET.test(each)),
    ...all.filter((each) => each === 'build'),
  ];
  for (const target of [...likely, ...all]) {
    const file = outputs.get(target)?.find((output) => IMAGE_FILE.test(output));
    if (file !== undefined) return `${target}#${file}`;
  }
  const [target] = likely;
  if (target === undefined) throw unknown(`no target of ${name} seems to build an image.`);
  const file = `dist/${objectName}.txt`;
  tree.warn(
    `Have ${name}:${target} write the image's name to ${file}, and add that file to its outputs.`,
  );
  return `${target}#${file}`;
}

function deploymentOf(name: string, namespace: string): Mapping {
  const ports = [marked({ name: 'http', containerPort: PORT }, { containerPort: 'port' })];
  const container = marked({ name, image: name, ports }, { image: 'image' });
  const spec = {
    replicas: 1,
    selector: { matchLabels: labelsOf(name) },
    template: { metadata: { labels: labelsOf(name) }, spec: { containers: [container] } },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: metadataOf(name, namespace),
    spec: marked(spec, { replicas: 'replicas' }),
  };
}

function serviceOf(name: string, namespace: string): Mapping {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: metadataOf(name, namespace),
    spec: { selector: labelsOf(name), ports: [{ name: 'http', port: 80, targetPort: 'http' }] },
  };
}

function metadataOf(name: string, namespace: string): Mapping {
  return marked({ name, namespace, labels: labelsOf(name) }, { namespace: 'namespace' });
}

function labelsOf(name: string): Mapping {
  return { 'app.kubernetes.io/name': name };
}
