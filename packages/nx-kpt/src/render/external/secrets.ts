import type { KubeObject } from '../../kubernetes/object.ts';
import { lazy, unique } from '../../support/collections.ts';
import { textsOf } from '../../yaml/notes.ts';
import { mappingAt } from '../../yaml/value.ts';
import type { FunctionInput } from '../functions/function.ts';

/** Masking anything shorter would garble ordinary words and numbers. */
const MIN_LENGTH = 3;

/** A function that hides the values of the input's Secrets in what a function printed. */
export function maskerFor({ resources, config }: FunctionInput): (text: string) => string {
  const objects = [...resources.map(({ object }) => object), ...(config ? [config] : [])];
  const secrets = lazy(() =>
    unique(objects.filter(({ kind }) => kind === 'Secret').flatMap(spellingsOf))
      .filter((secret) => secret.length >= MIN_LENGTH)
      .sort((a, b) => b.length - a.length),
  );
  return (text) => secrets().reduce((masked, secret) => masked.replaceAll(secret, '***'), text);
}

/** Each line of each value: plain, in base64, and escaped as in a quoted string. */
function spellingsOf(secret: KubeObject): string[] {
  const encoded = Object.values(textsOf(mappingAt(secret, 'data')));
  const plain = Object.values(textsOf(mappingAt(secret, 'stringData')));
  return [
    ...encoded.flatMap((value) => [value, Buffer.from(value, 'base64').toString()]),
    ...plain.flatMap((value) => [value, Buffer.from(value).toString('base64')]),
  ]
    .flatMap((value) => value.split('\n').map((line) => line.trim()))
    .flatMap((line) => [line, JSON.stringify(line).slice(1, -1)]);
}
