import type { KrmFunction } from './function.ts';
import { LOCAL_CONFIG, annotationsOf } from './shared/generated.ts';

/** Only `true` counts here, whereas kpt takes any value but `false` to mean local config. */
export const removeLocalConfigResources: KrmFunction = {
  scope: 'resource',
  run: ({ resources }) => ({
    resources: resources.filter(
      ({ object }) => annotationsOf(object)[LOCAL_CONFIG]?.toLowerCase() !== 'true',
    ),
  }),
};
