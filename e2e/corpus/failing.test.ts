import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { ControlPlane } from '../../tools/control-plane/control-plane.ts';
import { describeWith } from '../../testing/programs.ts';
import { TestWorkspace, checkout, shared } from '../support/workspace.ts';

const folder = join(shared, 'failing');
const scripts = existsSync(folder) ? readdirSync(folder) : [];

describeWith(
  ['etcd', 'kube-apiserver', 'kubectl', 'kustomize', 'python3'],
  'reported faults',
  () => {
    test.each(scripts)('%s exits 0', async (script) => {
      const workspace = new TestWorkspace().commit();
      const path = join(folder, script);
      // With these, a Deployment of no replicas becomes ready.
      const moreControllers = ['deployment-controller', 'replicaset-controller'];
      const plane = await ControlPlane.start({ controllers: true, moreControllers });
      try {
        const { exitCode, all } = await execa('bash', [path], {
          cwd: workspace.root,
          env: {
            ...workspace.env,
            KUBECONFIG: plane.kubeconfig,
            PATH: [join(checkout, 'node_modules/.bin'), process.env.PATH].join(delimiter),
          },
          extendEnv: false,
          all: true,
          reject: false,
          stdin: 'ignore',
        });
        expect(exitCode === 0 ? '' : `exit ${exitCode}\n${all}`).toBe('');
      } finally {
        await plane.stop();
      }
    });
  },
);
