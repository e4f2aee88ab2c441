import process from 'node:process';
import { tsImport } from 'tsx/esm/api';

/** Puts the control plane's programs on the PATH that every test inherits. */
export default async function setUp() {
  const { providePrograms } = await tsImport('./programs.ts', import.meta.url);
  const advice = await providePrograms();
  if (advice) process.stderr.write(`\n${advice}\n\n`);
}
