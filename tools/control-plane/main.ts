/**
 * npm run cluster [-- --context=staging --context=prod] [-- command…]
 *
 * Starts a throwaway control plane for each context. It runs the command against them, or else
 * keeps them up until Ctrl-C.
 */
import { once } from 'node:events';
import { delimiter } from 'node:path';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { Run } from '../scratch/run.ts';
import { ControlPlane } from './control-plane.ts';
import { SERVERS, isOnPath, providePrograms } from './programs.ts';

await Run.start(async (run) => {
  const { values, positionals } = parseArgs({
    options: { context: { type: 'string', multiple: true, default: ['local'] } },
    allowPositionals: true,
  });
  const advice = await providePrograms(SERVERS);
  if (advice !== undefined) throw new Error(advice);

  const kubeconfigs: string[] = [];
  for (const context of values.context) {
    const plane = await ControlPlane.start({
      context,
      controllers: isOnPath('kube-controller-manager'),
    });
    run.atEnd(() => plane.stop());
    run.signal.throwIfAborted();
    kubeconfigs.push(plane.kubeconfig);
  }
  const KUBECONFIG = kubeconfigs.join(delimiter);

  const [program, ...args] = positionals;
  if (program === undefined) {
    console.log(`Ready until Ctrl-C. In another terminal:\n\n  export KUBECONFIG=${KUBECONFIG}\n`);
    await once(run.signal, 'abort');
  } else {
    await execa(program, args, { env: { KUBECONFIG }, stdio: 'inherit', cancelSignal: run.signal });
  }
});
