import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Resource } from '../kubernetes/object.ts';
import { formatOutput } from '../package/output.ts';
import type { Scope } from '../package/scope.ts';
import type { GraphAnalysis } from '../workspace/graph/analysis.ts';
import { type OpenOptions, findProject, openFromFiles } from '../workspace/open.ts';
import { type Command, LOCAL_CONCURRENCY, type Request } from './command.ts';

export interface ViewOptions {
  /** A file to write to, in place of the task's output. */
  readonly output?: string;
}

/** Prints each package's rendered output. */
export function view({ workspace }: Request<ViewOptions>): Command<ViewOptions> {
  return {
    concurrency: LOCAL_CONCURRENCY,
    async run({ project, scope, options, logManifests }) {
      const stream = formatOutput(await workspace.output(project, scope));
      if (options.output === undefined) logManifests(stream);
      else writeFileSync(resolve(workspace.root, options.output), stream);
    },
  };
}

/** What one project deploys. It reads only what that project needs, and a failure has no secret in it. */
export async function renderOne(
  analysis: GraphAnalysis,
  name: string,
  scope: Scope,
  options: OpenOptions,
): Promise<Resource[]> {
  const project = await findProject(analysis, name);
  const workspace = await openFromFiles(analysis, { ...options, projects: [project] });
  return workspace.printer.maskingErrors(() => {
    workspace.check(project, scope);
    return workspace.output(project, scope);
  });
}
