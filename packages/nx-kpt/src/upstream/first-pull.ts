import { posix } from 'node:path';
import { type GitSource, KPTFILE } from '../package/kptfile.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import type { Variables } from '../support/program.ts';
import { writeYaml } from '../yaml/write.ts';
import { type Files, textFile } from './files.ts';
import { Git } from './git/run.ts';
import { planPull } from './plan.ts';
import { Upstreams } from './upstreams.ts';

export interface FirstPull {
  /** By path from the package's folder. */
  readonly files: Files;
  /** Sentences for the user, such as which links were skipped. */
  readonly notes: readonly string[];
}

/** What a first pull into the empty folder `directory` would give. The workspace is not changed. */
export async function planFirstPull(
  root: string,
  directory: string,
  source: GitSource,
  variables: Variables,
): Promise<FirstPull> {
  const kptfile = writeYaml({
    apiVersion: 'kpt.dev/v1',
    kind: KPTFILE,
    metadata: {
      name: posix.basename(directory),
      annotations: { 'config.kubernetes.io/local-config': 'true' },
    },
    upstream: { type: 'git', git: { ...source } },
  });
  const upstreams = new Upstreams(new Git(root, variables));
  const context = { upstreams, isProject: () => false };
  try {
    const plan = await planPull(context, directory, new Map([[KPTFILE, textFile(kptfile)]]), {});
    await upstreams.keep(plan.updates.map(({ version }) => version));
    return { files: plan.files, notes: plan.updates.flatMap(({ notes }) => notes) };
  } catch (error) {
    // Drop the error's location if it is the Kptfile, which exists only in memory so far.
    const isOwn =
      error instanceof DiagnosticError && error.at?.file === posix.join(directory, KPTFILE);
    throw isOwn ? new DiagnosticError(error.code, error.reason, { remedy: error.remedy }) : error;
  }
}
