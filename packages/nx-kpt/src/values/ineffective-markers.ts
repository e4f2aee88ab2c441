import { isKustomizationFile, missingFrom } from '../package/resources.ts';
import { attemptOr } from '../support/diagnostic.ts';
import { readYaml } from '../yaml/read.ts';

const MISSPELT = /#(?! kpt-set: )[ \t]*kpt[-_]set\b.*\$\{/;
const HAS_KIND = /^\uFEFF?kind:/m;

/** Warnings about what looks like a marker in a file, but will never be filled in. */
export function ineffectiveMarkersIn(text: string, file: string): string[] {
  const at = (offset: number): string => `${file}:${text.slice(0, offset).split('\n').length}`;
  const misspelt = text.search(MISSPELT);
  if (misspelt !== -1)
    return [`${at(misspelt)}: this is not a marker. It must start with exactly "# kpt-set: ".`];

  const first = text.indexOf('# kpt-set: ');
  if (first === -1 || HAS_KIND.test(text) || isKustomizationFile(file)) return [];
  const documents = attemptOr([], () => readYaml(text, file));
  if (!documents.some(({ value }) => missingFrom(value))) return [];
  return [`${at(first)}: this file is not a resource, so its markers have no effect.`];
}
