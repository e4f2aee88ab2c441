import { DEPENDS_ON } from '../kubernetes/needs.ts';
import { type KubeObject, type Resource, describeObject } from '../kubernetes/object.ts';
import { textAt, textsOf } from '../yaml/trivia.ts';
import {
  type Value,
  entriesOf,
  isMapping,
  listAt,
  mappingAt,
  stringAt,
  valueAt,
} from '../yaml/value.ts';
import type { FunctionResult, KrmFunction } from './function.ts';
import { LOCAL_CONFIG, annotationsOf, invalidResource, newResource } from './shared/generated.ts';

const FOLDER_GROUP = 'resourcemanager.cnrm.cloud.google.com';
const CURRENT = 'blueprints.cloud.google.com/v1alpha3';
const LAYERED = 'cft.dev/v1alpha1';
const API_VERSIONS = [LAYERED, 'cft.dev/v1alpha2', CURRENT];

/** A folder's display name, after those of the folders above it. */
type FolderPath = readonly string[];

export const generateFoldersV01 = generateFolders({ dependsOnParent: false });
export const generateFoldersUnstable = generateFolders({ dependsOnParent: true });

/**
 * Makes the Folders of each ResourceHierarchy. One replaces an existing Folder of its name. With
 * `dependsOnParent`, a Folder gets a `depends-on` annotation that names its parent.
 */
function generateFolders({ dependsOnParent }: { dependsOnParent: boolean }): KrmFunction {
  return {
    scope: 'set',
    run({ resources, directory, packageOf }) {
      const hierarchies = resources.filter(
        ({ object }) =>
          object.kind === 'ResourceHierarchy' && API_VERSIONS.includes(object.apiVersion),
      );
      const keyOf = ({ object }: Resource): string =>
        `${object.apiVersion} ${describeObject(object)}`;
      const folders = new Map(
        hierarchies
          .flatMap((hierarchy) =>
            foldersOf(hierarchy, dependsOnParent).map((folder) =>
              newResource(folder, packageOf?.(hierarchy.file) ?? directory),
            ),
          )
          .map((folder) => [keyOf(folder), folder]),
      );
      return {
        resources: [
          ...resources.filter((resource) => !folders.has(keyOf(resource))),
          ...folders.values(),
        ],
        results: hierarchies.filter(({ object }) => object.apiVersion !== CURRENT).map(outdated),
      };
    },
  };
}

function outdated({ object, file, line }: Resource): FunctionResult {
  return {
    severity: 'warning',
    message: `${describeObject(object)} has an old apiVersion. The latest is ${CURRENT}.`,
    at: { file, line },
  };
}

function foldersOf(hierarchy: Resource, dependsOnParent: boolean): KubeObject[] {
  const { apiVersion } = hierarchy.object;
  const { namespace } = hierarchy.object.metadata;
  const isLayered = apiVersion === LAYERED;
  const root = rootOf(hierarchy);
  const inherited = isLayered
    ? {}
    : annotationsOf(hierarchy.object, LOCAL_CONFIG, 'config.k8s.io/function');
  const paths = isLayered
    ? pathsOfLayers(hierarchy)
    : pathsOfTree(hierarchy, listAt(hierarchy.object, 'spec', 'config'), []);

  return paths.map((path) => {
    const isTop = path.length === 1;
    const isInOrganization = isTop && root.kind === 'Organization';
    const parent = nameOf(isTop ? [root.id] : path.slice(0, -1));
    const annotations = { ...inherited };
    const spec: Record<string, Value> = { displayName: path.at(-1) ?? '' };
    if (apiVersion === CURRENT) {
      spec[isInOrganization ? 'organizationRef' : 'folderRef'] = isTop
        ? { external: root.id }
        : { name: parent };
      if (dependsOnParent && namespace && !isTop)
        annotations[DEPENDS_ON] = `${FOLDER_GROUP}/namespaces/${namespace}/Folder/${parent}`;
    } else {
      annotations[`cnrm.cloud.google.com/${isInOrganization ? 'organization-id' : 'folder-ref'}`] =
        parent;
    }
    const metadata = {
      name: nameOf(path),
      ...(namespace && { namespace }),
      ...(Object.keys(annotations).length > 0 && { annotations }),
    };
    return { apiVersion: `${FOLDER_GROUP}/v1beta1`, kind: 'Folder', metadata, spec };
  });
}

/** The organization or folder that the hierarchy is in. */
function rootOf(hierarchy: Resource): { kind: string; id: string } {
  const spec = mappingAt(hierarchy.object, 'spec');
  const isLayered = hierarchy.object.apiVersion === LAYERED;
  const { kind = 'Organization', external }: Partial<Record<string, string>> = isLayered
    ? { external: textsOf(spec).organization }
    : textsOf(mappingAt(spec, 'parentRef'));
  if (external === undefined)
    throw invalidResource(
      hierarchy,
      'does not say what its parent is.',
      `Set spec.${isLayered ? 'organization' : 'parentRef.external'}.`,
    );
  if (kind !== 'Organization' && kind !== 'Folder')
    throw invalidResource(
      hierarchy,
      `has a parent of the kind ${kind}.`,
      'Set spec.parentRef.kind to Organization or Folder.',
    );
  return { kind, id: external };
}

/** Every folder of one layer holds every folder of the next. */
function pathsOfLayers(hierarchy: Resource, above: FolderPath = []): FolderPath[] {
  const layer = textAt(listAt(hierarchy.object, 'spec', 'layers'), above.length);
  if (layer === undefined) return [];
  const names = valueAt(hierarchy.object, 'spec', 'config', layer);
  if (!Array.isArray(names))
    throw invalidResource(
      hierarchy,
      `lists no folders for the layer "${layer}".`,
      `Add spec.config.${layer}, or remove it from spec.layers.`,
    );
  return names.flatMap((_, index) => {
    const path = [...above, textAt(names, index) ?? ''];
    return [path, ...pathsOfLayers(hierarchy, path)];
  });
}

/** An entry is a name, or a name with a list of entries, or a name with `$subtree: <name>`. */
function pathsOfTree(
  hierarchy: Resource,
  entries: Value[],
  above: FolderPath,
  openSubtrees: readonly string[] = [],
): FolderPath[] {
  return entries.flatMap((entry) => {
    const [name, children] = isMapping(entry) ? (entriesOf(entry)[0] ?? []) : [entry];
    if (typeof name !== 'string') return [];
    const path = [...above, name];
    if (!isMapping(children))
      return [path, ...pathsOfTree(hierarchy, listAt(children), path, openSubtrees)];

    const subtree = stringAt(children, '$subtree') ?? '';
    const subtreeEntries = valueAt(hierarchy.object, 'spec', 'subtrees', subtree);
    if (!Array.isArray(subtreeEntries) || openSubtrees.includes(subtree))
      throw invalidResource(
        hierarchy,
        `uses the subtree "${subtree}", which does not exist or contains itself.`,
        'Correct spec.subtrees.',
      );
    return [path, ...pathsOfTree(hierarchy, subtreeEntries, path, [...openSubtrees, subtree])];
  });
}

function nameOf(path: FolderPath): string {
  return path
    .join('.')
    .toLowerCase()
    .replace(/[_ ]/g, '-')
    .replace(/[^a-z\d.-]/g, '');
}
