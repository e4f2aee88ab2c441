import { ANNOTATIONS, splitList } from '../../package/annotations.ts';
import type { Kptfile } from '../../package/kptfile.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { type FoundValue, type ValueSource, placeholderFor } from './source.ts';

/** An entry of `from-env`: `name=VARIABLE`, or `name=VARIABLE?`. */
export interface VariableEntry {
  readonly name: string;
  readonly variable: string;
  readonly isOptional: boolean;
}

/** The environment variables that the Kptfile's `from-env` annotation names. */
export const variableSource: ValueSource = {
  inputs: ({ sources, directory }) => ({
    variables: variableEntriesOf(sources.kptfile(directory)).map(({ variable }) => variable),
  }),
  read({ sources, directory, scope: { variables = {}, runtimeValues = 'read' } }) {
    if (runtimeValues === 'skip') return [];
    const kptfile = sources.kptfile(directory);
    const entries = variableEntriesOf(kptfile);
    return entries.flatMap(({ name, variable, isOptional }): FoundValue[] => {
      const setter = { name, directory, origin: `$${variable}` };
      if (runtimeValues === 'placeholder')
        return isOptional ? [] : [{ ...setter, value: placeholderFor(setter.origin) }];
      const value = variables[variable];
      // Treat an empty variable as unset, as CI systems give one for an unknown name.
      if (isOptional && !value) return [];
      if (value !== undefined) return [{ ...setter, value, variable }];
      const missing = entries.filter(
        (it) => !it.isOptional && variables[it.variable] === undefined,
      );
      return [{ ...setter, error: missingVariables(kptfile, missing) }];
    });
  },
};

export function variableEntriesOf(kptfile: Kptfile): VariableEntry[] {
  return splitList(kptfile.annotations[ANNOTATIONS.fromEnv]).map((entry) => {
    const [, name, variable, mark] = /^([^=\s]+)\s*=\s*(\w+)(\?)?$/.exec(entry) ?? [];
    if (name && variable) return { name, variable, isOptional: mark !== undefined };
    throw new DiagnosticError(
      'from-env-invalid',
      `${ANNOTATIONS.fromEnv} has an entry that is not setter=VARIABLE.`,
      {
        at: kptfile.locate('metadata', 'annotations', ANNOTATIONS.fromEnv),
        remedy: 'Write it like this: name=KF_NAME, project=KF_PROJECT',
      },
    );
  });
}

function missingVariables(kptfile: Kptfile, entries: readonly VariableEntry[]): DiagnosticError {
  const list = entries.map(({ name, variable }) => `${variable} (for the setter "${name}")`);
  return new DiagnosticError('variable-missing', `the environment lacks ${list.join(', ')}.`, {
    at: kptfile.locate('metadata', 'annotations', ANNOTATIONS.fromEnv),
    remedy: "Export it, or put it in the .env file at the workspace's root.",
  });
}
