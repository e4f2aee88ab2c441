import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { outputFolder, readOutputText } from '../../package/output.ts';
import { type TaskOptions, defineExecutor } from '../batch.ts';

export interface ViewOptions extends TaskOptions {
  readonly output?: string;
}

export const { executor, batchExecutor } = defineExecutor<ViewOptions>(({ workspace }) => ({
  run({ project, environment, options, log }) {
    const stream = readOutputText(workspace.root, outputFolder(environment, project.name));
    if (options.output === undefined) log(stream);
    else writeFileSync(resolve(workspace.root, options.output), stream);
  },
}));
