import { outputFolder, readOutputText } from '../../package/output.ts';
import { type TaskOptions, defineExecutor } from '../batch.ts';

export const { executor, batchExecutor } = defineExecutor<TaskOptions>(({ workspace }) => ({
  run({ project, environment, log }) {
    log(readOutputText(workspace.root, outputFolder(environment, project.name)));
  },
}));
