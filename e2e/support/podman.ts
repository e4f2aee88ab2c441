import { chmodSync, copyFileSync, symlinkSync } from 'node:fs';
import { execaSync } from 'execa';
import { findProgram } from '../../testing/programs.ts';
import { Repository } from './workspace.ts';

/** Real podman, with storage and settings of its own. It never asks a registry for an image. */
export class Podman {
  #folder = new Repository({
    'containers.conf': `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
pull_policy = "never"
`,
  });

  /** For KPT_FN_RUNTIME. */
  program = this.#folder.path('podman');

  constructor() {
    const { root } = this.#folder;
    this.#folder.write({
      podman: `#!/bin/sh
export CONTAINERS_CONF='${root}/containers.conf'
case "$1" in pull) exit 125 ;; run) shift; set -- run --pull=never "$@" ;; esac
exec '${findProgram('podman')}' --root='${root}/storage' --runroot='${root}/run' --tmpdir='${root}/tmp' --storage-driver=vfs "$@"
`,
    });
    chmodSync(this.program, 0o755);
  }

  run(...args) {
    return execaSync(this.program, args, { env: this.#folder.env, extendEnv: false }).stdout;
  }

  /** Makes an image of busybox that runs a shell script. */
  build(reference, script) {
    const image = new Repository({ 'root/bin/function': `#!/bin/sh\n${script}\n` });
    chmodSync(image.path('root/bin/function'), 0o755);
    copyFileSync(findProgram('busybox'), image.path('root/bin/busybox'));
    for (const applet of ['sh', 'cat', 'sed', 'id', 'ls', 'grep', 'sleep'])
      symlinkSync('busybox', image.path(`root/bin/${applet}`));
    execaSync('tar', ['-cf', image.path('image.tar'), '-C', image.path('root'), '.']);
    this.run(
      'import',
      '--quiet',
      '--change=ENTRYPOINT ["/bin/function"]',
      image.path('image.tar'),
      reference,
    );
  }

  containers(...flags) {
    return this.run('ps', '--quiet', ...flags)
      .split('\n')
      .filter(Boolean);
  }
}
