import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { MASK, type SecretMasker } from '../../../secrets/masker.ts';
import { valuesOfEnvFile, valuesOfPatch } from '../../../secrets/values.ts';
import { attemptOr } from '../../../support/diagnostic.ts';
import { readYaml } from '../../../yaml/read.ts';
import { type Mapping, isMapping, stringAt, valueAt } from '../../../yaml/value.ts';
import { type Reference, referencesOfKustomization, referencesOfPlugin } from './references.ts';

/** kustomize prints a line that is not UTF-8 twice: as text, and as a list of its bytes. */
const BYTE_LIST = /\[\d+( \d+)+\]/g;

/** An error of kustomize, without the secret values that it quotes from the staged files. */
export function maskKustomizeError(
  message: string,
  secrets: SecretMasker,
  stage: string,
  files: readonly string[],
): string {
  addStagedSecrets(secrets, stage, files);
  return secrets.mask(message).replace(BYTE_LIST, MASK);
}

/** Finds Secrets, generators, the files that those name, and patches of Secrets. */
function addStagedSecrets(secrets: SecretMasker, stage: string, files: readonly string[]): void {
  // Bytes that are not UTF-8 are decoded here as they are in kustomize's message.
  const texts = new Map(files.map((file) => [file, readFileSync(join(stage, file), 'utf8')]));
  const documents = [...texts]
    .flatMap(([file, text]) => attemptOr([], () => readYaml(text, file)))
    .map(({ value }) => value)
    .filter(isMapping);
  secrets.addObjects(documents);

  for (const { referent, path } of documents.flatMap(referencesToSecrets)) {
    // A plugin's paths start at whichever kustomization uses it, so only the names are compared.
    const named = [...texts].filter(([file]) => posix.basename(file) === posix.basename(referent));
    for (const [, text] of named) for (const value of valuesIn(text, path)) secrets.add(value);
  }
}

function referencesToSecrets(document: Mapping): Reference[] {
  const ofPlugin =
    document.kind === 'SecretGenerator' || stringAt(document, 'target', 'kind') === 'Secret';
  if (ofPlugin) return referencesOfPlugin(document);
  return referencesOfKustomization(document).filter(
    ({ path }) =>
      String(path[0]).toLowerCase() === 'secretgenerator' ||
      stringAt(valueAt(document, ...path.slice(0, -1)), 'target', 'kind') === 'Secret',
  );
}

function valuesIn(text: string, path: Reference['path']): string[] {
  const field = String(path.findLast((key) => typeof key === 'string')).toLowerCase();
  if (field === 'files') return [text];
  return field.startsWith('env') ? valuesOfEnvFile(text) : valuesOfPatch(text);
}
