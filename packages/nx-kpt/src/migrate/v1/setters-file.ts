import { posix } from 'node:path';
import { configFileOf } from '../../package/function-config.ts';
import type { Kptfile } from '../../package/kptfile.ts';
import { KRMIGNORE } from '../../package/krmignore.ts';
import { settersFileText } from '../../values/overlay.ts';
import { isSettersStep } from '../../values/steps.ts';
import { STRINGS_ANNOTATION } from '../../values/substitute.ts';
import { readYaml } from '../../yaml/read.ts';
import { textsOf, updateTrivia } from '../../yaml/trivia.ts';
import { type Mapping, mappingAt, put } from '../../yaml/value.ts';
import { type Files, appendLines } from '../files.ts';
import type { Setter } from './definitions.ts';
import { ignoredIn } from './manifests.ts';

/** Writes a package's values to a file that is not there yet, and gives its name. */
export function writeSettersFile(
  files: Files,
  directory: string,
  setters: readonly Setter[],
): string {
  let name = 'setters';
  const fileOf = (stem: string): string => posix.join(directory, `${stem}.yaml`);
  while (files.has(fileOf(name))) name = `kpt-${name}`;

  const data: Mapping = {};
  for (const { name: key, value, description } of setters) {
    put(data, key, value);
    if (description)
      updateTrivia(data, key, { above: description.trim().replace(/^(?=.)/gm, ' ') });
  }
  const strings = setters.filter(({ isString }) => isString).map((setter) => setter.name);
  const annotations = strings.length > 0 ? { [STRINGS_ANNOTATION]: strings.join(', ') } : {};
  files.write(fileOf(name), settersFileText(name, data, annotations));
  if (ignoredIn(files, directory)(fileOf(name)))
    appendLines(files, posix.join(directory, KRMIGNORE), [`!/${name}.yaml`]);
  return `${name}.yaml`;
}

/** The values that the pipeline of a v1 package applies. */
export function readValues(files: Files, kptfile: Kptfile): Map<string, string> {
  const configs = kptfile.mutators.filter(isSettersStep).map((step) => {
    const file = configFileOf(kptfile, step);
    if (file === undefined || !files.has(file)) return step.configMap ?? {};
    return textsOf(mappingAt(readYaml(files.read(file), file)[0]?.value, 'data'));
  });
  return new Map(configs.flatMap((config) => Object.entries(config)));
}
