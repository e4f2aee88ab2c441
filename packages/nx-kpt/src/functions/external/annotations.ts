import type { KubeObject } from '../../kubernetes/object.ts';
import { setTrivia, textAt } from '../../yaml/trivia.ts';
import { ensureMapping, mappingAt } from '../../yaml/value.ts';

/** What the protocol says about an item, in annotations that exist only while a function runs. */
export interface Placement {
  /** From the item's own package. */
  readonly path?: string;
  /** Its position in that file. */
  readonly index?: string;
  /** The absolute folder of its package. */
  readonly packagePath?: string;
  /** Finds the item again in the output. */
  readonly id?: string;
}

const INTERNAL = 'internal.config.kubernetes.io/';

/** The current name of each annotation, then its legacy name. */
const NAMES: Record<keyof Placement, readonly string[]> = {
  path: [`${INTERNAL}path`, 'config.kubernetes.io/path'],
  index: [`${INTERNAL}index`, 'config.kubernetes.io/index'],
  packagePath: [`${INTERNAL}package-path`],
  id: [`${INTERNAL}id`, 'config.k8s.io/id'],
};

const FIELDS = Object.keys(NAMES) as (keyof Placement)[];
const ALL_NAMES = Object.values(NAMES).flat();
const QUOTED = { quoted: true };

export function putPlacement(object: KubeObject, placement: Required<Placement>): void {
  const annotations = ensureMapping(object.metadata, 'annotations');
  for (const field of FIELDS) {
    for (const name of NAMES[field]) {
      annotations[name] = placement[field];
      setTrivia(annotations, name, QUOTED);
    }
  }
}

/** Where the current and the legacy annotation differ, the one that the function changed counts. */
export function readPlacement(object: KubeObject, sent: Placement = {}): Placement {
  const annotations = mappingAt(object.metadata, 'annotations') ?? {};
  const read = (field: keyof Placement): string | undefined => {
    let found: string | undefined;
    for (const name of NAMES[field]) {
      const text = annotations[name] === null ? undefined : textAt(annotations, name);
      if (text && text !== sent[field]) return text;
      found ??= text || undefined;
    }
    return found;
  };
  return {
    path: read('path'),
    index: read('index'),
    packagePath: read('packagePath'),
    id: read('id'),
  };
}

export function removePlacement({ metadata }: KubeObject): void {
  const annotations = mappingAt(metadata, 'annotations') ?? {};
  const names = Object.keys(annotations);
  const internal = names.filter((name) => name.startsWith(INTERNAL) || ALL_NAMES.includes(name));
  if (internal.length === names.length) delete metadata.annotations;
  else for (const name of internal) delete annotations[name];
}
