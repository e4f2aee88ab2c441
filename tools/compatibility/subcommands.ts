import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';

const FLAG = /([\w-]+)'?: \{ type: '(string|boolean)'(?:, short: '(\w)')?/g;

/**
 * Each subcommand of `nx-kpt` in a built checkout, with every spelling of its flags as arguments
 * that it accepts. The flags come from the source, since `--help` leaves some out.
 */
export function subcommandsOf(checkout: string): Record<string, string[]> {
  const plugin = join(checkout, 'packages/nx-kpt');
  const help = execaSync('node', [join(plugin, 'dist/cli/main.js'), '--help']).stdout;
  const subcommands: Record<string, string[]> = {};
  for (const [, name = '', usage = ''] of help.matchAll(/^Usage: nx-kpt (\S+)(.*)/gm)) {
    const source = readFileSync(join(plugin, `src/cli/${name}.ts`), 'utf8');
    const flags = [...source.matchAll(FLAG)].flatMap(([, long = '', type, short]) =>
      [`--${long}`, ...(short ? [`-${short}`] : [])].map((flag) =>
        type === 'string' ? `${flag}=value` : flag,
      ),
    );
    for (const [flag] of usage.matchAll(/--[\w-]+/g))
      if (!flags.some((each) => each.startsWith(flag)))
        throw new Error(`src/cli/${name}.ts does not declare ${flag}, which --help shows.`);
    subcommands[name] = flags;
  }
  return subcommands;
}
