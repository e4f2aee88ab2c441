import { type Environment, Optional } from '@marcbachmann/cel-js';
import { define, defineNamespace } from './library.ts';

/** For each format of Kubernetes' `format` library, what is wrong with a text, if anything. */
export type NamedFormats = Readonly<Record<string, (text: string) => string | undefined>>;

class Format {
  readonly problemOf: NamedFormats[string];

  constructor(problemOf: NamedFormats[string]) {
    this.problemOf = problemOf;
  }
}

export function defineFormats(environment: Environment, named: NamedFormats): void {
  const formats = new Map(Object.entries(named).map(([name, test]) => [name, new Format(test)]));
  environment.registerType('Format', Format);
  define(environment, {
    'Format.validate(string): optional<list<string>>': (format: Format, text: string) => {
      const problem = format.problemOf(text);
      return Optional.of(problem === undefined ? undefined : [problem]);
    },
  });
  defineNamespace(environment, 'format', {
    'named(string): optional<Format>': (name: string) => Optional.of(formats.get(name)),
    ...Object.fromEntries(
      [...formats].map(([name, format]) => [`${name}(): Format`, () => format]),
    ),
  });
}
