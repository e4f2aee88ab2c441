import pLimit from 'p-limit';
import { type Resource, cloneResource, describeObject } from '../../kubernetes/object.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { readYaml } from '../../yaml/read.ts';
import { type Value, formatPath, put, valueAt } from '../../yaml/value.ts';
import { markSecretFields } from '../definition.ts';
import type { SecretMasker } from '../masker.ts';
import { encryptedFieldsOf, isDecryptedOnApply } from './document.ts';
import { type SopsOptions, runSops } from './program.ts';
import { encryptedSourcesOf } from './sources.ts';

export interface DecryptOptions extends SopsOptions {
  /** Collects every decrypted value. */
  readonly secrets: SecretMasker;
}

const PARALLEL_FILES = 4;

/**
 * The rendered resources of one package, with a decrypted copy in place of each encrypted one.
 * Never store the result. sops runs once for each encrypted file, and not at all without one.
 */
export async function decryptResources(
  resources: readonly Resource[],
  options: DecryptOptions,
): Promise<Resource[]> {
  const pairs = await pLimit(PARALLEL_FILES).map(encryptedSourcesOf(resources), ([file, text]) =>
    decryptFile(file, text, options),
  );
  const plainValues = new Map(pairs.flat());
  const decrypted = resources.map((resource) =>
    isDecryptedOnApply(resource.object) ? decryptResource(resource, plainValues) : resource,
  );
  options.secrets.addObjects(decrypted.map(({ object }) => object));
  return decrypted;
}

/** Each ciphertext of a file, with its value. */
async function decryptFile(
  file: string,
  text: string,
  options: DecryptOptions,
): Promise<[ciphertext: string, value: Value][]> {
  const plain = readYaml(await runSops(file, text, options), `${file} (decrypted)`);
  return readYaml(text, file).flatMap(({ value: encrypted }, index) =>
    encryptedFieldsOf(encrypted).map(({ ciphertext, path }): [string, Value] => [
      ciphertext,
      valueAt(plain[index]?.value, ...path) ?? null,
    ]),
  );
}

function decryptResource(resource: Resource, plainValues: ReadonlyMap<string, Value>): Resource {
  const copy = cloneResource(resource);
  const fields = encryptedFieldsOf(copy.object);
  for (const { parent, key, path, ciphertext } of fields) {
    const value = plainValues.get(ciphertext);
    if (value === undefined) throw noSource(resource, formatPath(path));
    put(parent, key, value);
  }
  delete copy.object.sops;
  markSecretFields(
    copy.object,
    fields.map(({ path }) => path),
  );
  return copy;
}

function noSource({ object, file, line }: Resource, field: string): DiagnosticError {
  return new DiagnosticError(
    'sops-source-unknown',
    `${field} of ${describeObject(object)} is encrypted, but comes from no encrypted file of the package.`,
    {
      at: { file, line },
      remedy: 'Keep the encrypted file in the workspace, and let no function edit its ciphertext.',
    },
  );
}
