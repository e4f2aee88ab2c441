export type { Environment, NxKptOptions } from './plugin/options.ts';
export { createDependencies, createNodes } from './plugin/plugin.ts';
