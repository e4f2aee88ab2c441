import { runVerb } from '../../packages/nx-kpt/src/commands/testing/run.ts';
import { TestWorkspace, temporaryFolder } from './workspace.ts';

let made = 0;

/**
 * A workspace that deploys to a test cluster, under a name of its own so that tests can share the
 * cluster. Besides the real `nx`, it can call the commands in this process, which takes no time.
 */
export class Deployment extends TestWorkspace {
  constructor(cluster, files = {}, options = {}) {
    super({ 'package.json': { name: `workspace-${++made}` }, ...files }, options);
    Object.assign(this.env, cluster.env);
  }

  /** A fresh clone that deploys to the same cluster, in this process. `args` are for `git clone`. */
  clone(...args) {
    const clone = new Deployment({ env: this.env });
    clone.root = temporaryFolder();
    this.git('clone', '--quiet', ...args, `file://${this.root}`, clone.root);
    return clone;
  }

  /** Runs a target in this process, where it must succeed, and gives all that it printed. */
  async run(target, options = {}) {
    const { output, statuses } = await this.attempt(target, options);
    if (Object.values(statuses).some((status) => status !== 'success')) throw new Error(output);
    return output;
  }

  async fails(target, options = {}) {
    const { output, statuses } = await this.attempt(target, options);
    if (!Object.values(statuses).includes('failure')) throw new Error(`It succeeded:\n${output}`);
    return output;
  }

  /** `options` are those of `runVerb`. */
  attempt(target, options = {}) {
    return runVerb(target, { root: this.root, variables: { ...this.env } }, options);
  }
}
