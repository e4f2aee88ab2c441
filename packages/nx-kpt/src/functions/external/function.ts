import type { KrmFunction } from '../function.ts';
import { identityOf, scriptsOf } from './identity.ts';

/** Any step that is not built in: an image that runs as a container, or an `exec` program. */
export const externalFunction: KrmFunction = {
  scope: 'set',
  skippedByGraph: true,
  inputs: (call) => ({ files: scriptsOf(call) }),
  identity: identityOf,
  async run(input, { step, context }) {
    const { runExternal } = await import('./run.ts');
    return runExternal(step, input, context);
  },
};
