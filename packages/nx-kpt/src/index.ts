export type { Environment, NxKptOptions } from './workspace/settings.ts';
export { postTasksExecution, preTasksExecution } from './nx/plugin/run-hooks.ts';
export { createDependencies, createNodes } from './nx/plugin/plugin.ts';
