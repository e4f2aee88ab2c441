import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { runModule } from '../functions/external/modules/protocol.ts';

/** Runs a function module as a program, which is how kpt runs it. Gives the exit code. */
export async function runFunction([module = '']: string[]): Promise<number> {
  const input = await text(process.stdin);
  const { failed, stdout, stderr } = await runModule({ module: resolve(module), input });
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  return failed ? 1 : 0;
}
