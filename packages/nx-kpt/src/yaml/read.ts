// The browser build is the same parser compiled without object spread, which halves its time on
// small files under Node 20.
import { YAMLException, parseEvents } from 'js-yaml/browser';
import { Problem } from '../support/problem.ts';
import { Composer, type YamlDocument } from './compose.ts';

export type { YamlDocument };

const MAX_DEPTH = 200;

/**
 * Reads YAML or JSON as Kubernetes does, with aliases and merge keys expanded. Documents that
 * hold nothing are left out. `file` is the name to use in errors.
 */
export function readYaml(text: string, file: string): YamlDocument[] {
  try {
    return new Composer(text, parseEvents(text, { maxDepth: MAX_DEPTH })).documents();
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const at = { file, line: error.mark && error.mark.line + 1 };
    if (/maxDepth|the limit/.test(error.reason)) {
      throw new Problem(
        `${error.reason.replace(/exceeded maxDepth.*/, `is deeper than the limit of ${MAX_DEPTH} levels`)}.`,
        {
          at,
          remedy: 'Simplify the file, or list it in .krmignore if it holds no resources.',
        },
      );
    }
    // What the parser quotes from the line stays out, as that may be a Secret's value.
    const reason = error.reason.replace(/(: | "!).*/s, '');
    throw new Problem(`this is not valid YAML: ${reason}.`, {
      at,
      remedy: text.includes('{{')
        ? 'Correct it. If the file is a template, list it in .krmignore.'
        : 'Correct the indentation or quoting at or before this line.',
    });
  }
}
