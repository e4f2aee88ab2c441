import { type Image, isFromCatalog } from '../package/image.ts';
import {
  applyReplacementsKustomize4,
  applyReplacementsKustomize5,
} from './apply-replacements/apply-replacements.ts';
import { applySettersV01, applySettersV02 } from './apply-setters.ts';
import { createSetters } from './create-setters.ts';
import { enableGcpServices } from './enable-gcp-services.ts';
import {
  ensureNameSubstringV01,
  ensureNameSubstringV02,
} from './ensure-name-substring/ensure-name-substring.ts';
import type { KrmFunction } from './function.ts';
import { generateFoldersUnstable, generateFoldersV01 } from './generate-folders.ts';
import { removeLocalConfigResources } from './remove-local-config-resources.ts';
import { kubeconform, kubevalV01, kubevalV021, kubevalV03 } from './schema-validators/versions.ts';
import { searchReplaceV01, searchReplaceV02 } from './search-replace/search-replace.ts';
import { setAnnotations } from './set-annotations.ts';
import { setImageUnstable, setImageV01, setImageV02 } from './set-image.ts';
import { setLabelsV01 } from './set-labels/v01.ts';
import { setLabelsV02, setLabelsV020 } from './set-labels/v02.ts';
import { setNamespaceV01, setNamespaceV02 } from './set-namespace/v01.ts';
import { setNamespaceV03, setNamespaceV040 } from './set-namespace/v03.ts';
import { setNamespaceUnstable, setNamespaceV04 } from './set-namespace/v04.ts';
import { setProjectId } from './set-project-id.ts';
import { starlarkV02, starlarkV03, starlarkV041 } from './starlark/function.ts';
import { upsertResourceV01, upsertResourceV02 } from './upsert-resource.ts';
import { isVersionRange, newestInRange } from './versions.ts';

interface Entry {
  /** Lists of tags that behave alike. */
  readonly versions: Readonly<Record<string, KrmFunction>>;
  /** The last version before the catalog left gcr.io. Floating tags there stay at it. */
  readonly lastOnGcr: string;
}

const CATALOG: Readonly<Record<string, Entry>> = {
  'apply-replacements': {
    versions: {
      'v0.1.0 v0.1.1 v0.1.2 unstable': applyReplacementsKustomize4,
      'v0.1.3 v0.1.4 v0.1.5 latest': applyReplacementsKustomize5,
    },
    lastOnGcr: 'v0.1.1',
  },
  'apply-setters': {
    versions: {
      'v0.1.0 v0.1.1': applySettersV01,
      'v0.2.0 v0.2.1 v0.2.2 v0.2.3 v0.2.4 latest unstable': applySettersV02,
    },
    lastOnGcr: 'v0.2.0',
  },
  'create-setters': { versions: { 'v0.1.0 latest unstable': createSetters }, lastOnGcr: 'v0.1.0' },
  'enable-gcp-services': {
    versions: { 'v0.1.0 latest unstable': enableGcpServices },
    lastOnGcr: 'v0.1.0',
  },
  'ensure-name-substring': {
    versions: {
      'v0.1.0 v0.1.1': ensureNameSubstringV01,
      'v0.2.0 v0.2.1 latest unstable': ensureNameSubstringV02,
    },
    lastOnGcr: 'v0.2.0',
  },
  'generate-folders': {
    versions: { 'v0.1.0 v0.1.1 latest': generateFoldersV01, unstable: generateFoldersUnstable },
    lastOnGcr: 'v0.1.1',
  },
  kubeconform: {
    versions: { 'v0.1.0 v0.1.1 v0.1.2 v0.1.3 latest': kubeconform },
    lastOnGcr: '',
  },
  kubeval: {
    versions: {
      'v0.1.0 v0.1.1 v0.2.0': kubevalV01,
      'v0.2.1': kubevalV021,
      'v0.3.0 latest unstable': kubevalV03,
    },
    lastOnGcr: 'v0.3.0',
  },
  'remove-local-config-resources': {
    versions: { 'v0.1.0 latest unstable': removeLocalConfigResources },
    lastOnGcr: 'v0.1.0',
  },
  'search-replace': {
    versions: {
      'v0.1.0': searchReplaceV01,
      'v0.2.0 v0.2.1 v0.2.2 v0.2.3 latest unstable': searchReplaceV02,
    },
    lastOnGcr: 'v0.2.0',
  },
  'set-annotations': {
    versions: {
      'v0.1.0 v0.1.1 v0.1.2 v0.1.3 v0.1.4 v0.1.5 v0.1.6 v0.1.7 latest unstable': setAnnotations,
    },
    lastOnGcr: 'v0.1.4',
  },
  'set-image': {
    versions: {
      'v0.1.0 v0.1.1': setImageV01,
      'v0.2.0 v0.2.1 v0.2.2 latest': setImageV02,
      unstable: setImageUnstable,
    },
    lastOnGcr: 'v0.1.1',
  },
  'set-labels': {
    versions: {
      'v0.1.0 v0.1.1 v0.1.2 v0.1.3 v0.1.4 v0.1.5': setLabelsV01,
      'v0.2.0': setLabelsV020,
      'v0.2.1 v0.2.2 v0.2.3 v0.2.4 v0.2.5 latest unstable': setLabelsV02,
    },
    lastOnGcr: 'v0.2.0',
  },
  'set-namespace': {
    versions: {
      'v0.1.0 v0.1.1 v0.1.2 v0.1.3 v0.1.4': setNamespaceV01,
      'v0.2.0': setNamespaceV02,
      'v0.3.3 v0.3.4': setNamespaceV03,
      'v0.4.0 v0.4.1': setNamespaceV040,
      'v0.4.2 v0.4.3 v0.4.4 v0.4.5 latest': setNamespaceV04,
      unstable: setNamespaceUnstable,
    },
    lastOnGcr: 'v0.4.1',
  },
  'set-project-id': {
    versions: { 'v0.2.0 v0.2.1 latest unstable': setProjectId },
    lastOnGcr: 'v0.2.0',
  },
  starlark: {
    versions: {
      'v0.2.0 v0.2.1 v0.2.2': starlarkV02,
      'v0.3.0 v0.4.0': starlarkV03,
      'v0.4.1 v0.4.2 v0.4.3 v0.5.0 v0.5.1 v0.5.2 v0.5.3 v0.5.4 v0.5.5 latest unstable':
        starlarkV041,
    },
    lastOnGcr: 'v0.5.0',
  },
  'upsert-resource': {
    versions: {
      'v0.1.0': upsertResourceV01,
      'v0.2.0 v0.2.1 v0.2.2 v0.2.3 latest unstable': upsertResourceV02,
    },
    lastOnGcr: 'v0.2.0',
  },
};

/** The built-in that behaves as an image does. Any other version must run as a container. */
export function findBuiltIn(image: Image): KrmFunction | undefined {
  const { name, digest } = image;
  const entry = Object.hasOwn(CATALOG, name) ? CATALOG[name] : undefined;
  if (!entry || digest !== undefined || !isFromCatalog(image)) return undefined;
  return findVersion(entry, image);
}

function findVersion(
  { versions, lastOnGcr }: Entry,
  { registry, tag }: Image,
): KrmFunction | undefined {
  const byTag = new Map(
    Object.entries(versions).flatMap(([tags, builtIn]) =>
      tags.split(' ').map((functionVersion) => [functionVersion, builtIn] as const),
    ),
  );
  if (!/^v\d+(\.\d+)?$/.test(tag) && !isVersionRange(tag)) return byTag.get(tag);
  const tags = [...byTag.keys()];
  const isGcr = registry.startsWith('gcr.io/');
  return byTag.get(
    newestInRange(isGcr ? tags.slice(0, tags.indexOf(lastOnGcr) + 1) : tags, tag) ?? '',
  );
}
