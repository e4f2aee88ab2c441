import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { Repository, checkout, parseObjects } from '../../testing/repository.ts';

export * from '../../testing/repository.ts';

export const shared = process.env.NX_KPT_SHARED ?? join(checkout, '../shared');

/** An Nx workspace that uses this checkout's build of the plugin. */
export class TestWorkspace extends Repository {
  constructor(files = {}, options = {}) {
    super({
      'package.json': { name: 'test-workspace', private: true },
      'nx.json': { plugins: [{ plugin: 'nx-kpt', options }], analytics: false },
      '.gitignore': 'node_modules\ndist\n.nx\n',
      ...files,
    });
    mkdirSync(this.path('node_modules'));
    symlinkSync(join(checkout, 'node_modules/nx'), this.path('node_modules/nx'));
    symlinkSync(join(checkout, 'packages/nx-kpt'), this.path('node_modules/nx-kpt'));
  }

  /** Starts the real `nx` command. Arguments are a list, or a string that is split at spaces. */
  start(args, env = {}, options = {}) {
    const nx = join(checkout, 'node_modules/.bin/nx');
    return execa(nx, typeof args === 'string' ? args.split(' ') : args, {
      cwd: this.root,
      env: { ...this.env, ...env },
      extendEnv: false,
      all: true,
      reject: false,
      stdin: 'ignore',
      ...options,
    });
  }

  /** Starts the `nx-kpt` command. */
  cli(args, env = {}) {
    return execa('node', [join(checkout, 'packages/nx-kpt/dist/cli/main.js'), ...args.split(' ')], {
      cwd: this.root,
      env: { ...this.env, ...env },
      extendEnv: false,
      all: true,
      reject: false,
    });
  }

  async #run(args, env, shouldSucceed) {
    const { exitCode, all, stdout } = await this.start(args, env);
    const output = stripVTControlCharacters(all);
    if ((exitCode === 0) !== shouldSucceed)
      throw new Error(`nx ${args} exited with ${exitCode}:\n${output}`);
    expect(output).not.toMatch(/^\s+at .*:\d+:\d+\)?$/m);
    return { output, stdout };
  }

  /** Runs `nx`, which must succeed, and gives all that it printed. */
  async nx(args, env) {
    return (await this.#run(args, env, true)).output;
  }

  /** Runs `nx`, which must fail without a stack trace, and gives all that it printed. */
  async nxFails(args, env) {
    return (await this.#run(args, env, false)).output;
  }

  async nxJson(args, env) {
    return JSON.parse((await this.#run(args, env, true)).stdout);
  }

  /** The objects in a project's rendered output. */
  rendered(project, environment = 'default') {
    return parseObjects(this.read(`dist/kpt/${environment}/${project}/resources.yaml`));
  }
}
