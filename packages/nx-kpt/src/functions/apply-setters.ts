import { annotationOf } from '../kubernetes/object.ts';
import { splitList } from '../package/annotations.ts';
import { STRINGS_ANNOTATION, substitute } from '../values/substitute.ts';
import { textsOf } from '../yaml/trivia.ts';
import { mappingAt } from '../yaml/value.ts';
import type { KrmFunction } from './function.ts';
import { invalidConfig } from './shared/config.ts';

export const applySettersV02: KrmFunction = {
  scope: 'resource',
  run({ resources, config, knownValue }) {
    const values = new Map(Object.entries(textsOf(mappingAt(config, 'data'))));
    const strings = new Set(splitList(config && annotationOf(config, STRINGS_ANNOTATION)));
    for (const resource of resources) substitute(resource, { values, strings, knownValue });
    return { resources };
  },
};

/**
 * Unlike the image, it does not fail when no field of the tree matches, as checking that would
 * render every package with all the others. `set` warns about unused values instead.
 */
export const applySettersV01: KrmFunction = {
  scope: 'resource',
  run(input, call) {
    if (Object.keys(mappingAt(input.config, 'data') ?? {}).length === 0) {
      throw invalidConfig(
        'apply-setters v0.1 needs at least one value.',
        'Add one under data, or use v0.2.',
      );
    }
    return applySettersV02.run(input, call);
  },
};
