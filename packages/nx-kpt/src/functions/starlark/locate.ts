import { readConfig } from '../../package/function-config.ts';
import type { Position } from '../../starlark/index.ts';
import type { Location } from '../../support/diagnostic.ts';
import { locateField } from '../../yaml/locator.ts';
import type { FunctionCall } from '../function.ts';

export interface ScriptLocation {
  readonly at: Location;
  /** Set where the script's lines are not the file's, as in a quoted string: `at` is then its start. */
  readonly scriptLine?: number;
}

/** Gives the place in the user's YAML file of a position in the script that stands at `path` of the config. */
export function createLocator(
  source: string,
  path: readonly string[],
  { step, directory, context: { sources } }: FunctionCall,
): (position: Position) => ScriptLocation {
  const kptfile = sources.kptfile(directory);
  const { file = kptfile.file, line } = readConfig(sources, kptfile, step) ?? {};
  const start =
    line === undefined
      ? kptfile.locate(...step.path, 'configMap', 'source')
      : locateField(sources.text(file), { file, line }, path);
  const fileLines = sources.text(start.file).split('\n');
  const scriptLines = source.split('\n');

  return (position) => {
    // An error at the end of the script can be past its last line.
    const scriptLine = Math.min(position.line, source.trimEnd().split('\n').length);
    const fileLine = (start.line ?? 0) + scriptLine;
    const written = fileLines[fileLine - 1]?.trimEnd() ?? '';
    const wanted = scriptLines[scriptLine - 1]?.trimEnd() ?? '';
    if (written.trim() !== wanted.trim()) return { at: start, scriptLine };
    return {
      at: {
        file: start.file,
        line: fileLine,
        column: written.length - wanted.length + position.column,
      },
    };
  };
}
