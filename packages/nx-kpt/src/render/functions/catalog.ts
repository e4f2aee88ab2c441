import { type Image, isFromCatalog } from '../../package/image.ts';
import { remember } from '../../support/collections.ts';
import { applySettersV01, applySettersV02 } from './apply-setters.ts';
import type { BuiltIn } from './function.ts';
import { isVersionRange, newestInRange } from './versions.ts';

/** The releases of each function, oldest first, grouped by behaviour. */
const CATALOG: Record<string, Record<string, BuiltIn>> = {
  'apply-setters': {
    'v0.1.0 v0.1.1': applySettersV01,
    'v0.2.0 v0.2.1 v0.2.2 latest unstable': applySettersV02,
  },
};

const found = new Map<string, BuiltIn | undefined>();

/** The built-in that behaves as an image does. Any other release must run as a container. */
export function findBuiltIn(image: Image): BuiltIn | undefined {
  const { name, tag, digest } = image;
  if (digest !== undefined || !isFromCatalog(image) || !Object.hasOwn(CATALOG, name))
    return undefined;
  return remember(found, `${name}:${tag}`, () => {
    const releases = new Map(
      Object.entries(CATALOG[name] ?? {}).flatMap(([tags, builtIn]) =>
        tags.split(' ').map((release) => [release, builtIn] as const),
      ),
    );
    const floats = /^v\d+(\.\d+)?$/.test(tag) || isVersionRange(tag);
    return releases.get(floats ? (newestInRange([...releases.keys()], tag) ?? '') : tag);
  });
}
