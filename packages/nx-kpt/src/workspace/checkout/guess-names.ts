import { posix } from 'node:path';
import { KPTFILE } from '../../package/kptfile.ts';
import { isKustomizationFile } from '../../package/resources.ts';
import type { Sources } from '../../package/sources.ts';
import { attempt } from '../../support/diagnostic.ts';

/** Anything in a Kptfile that can bring in or rename objects, which apply-setters alone cannot. */
const BRINGS_OBJECTS = /\b(upstream|exec|image)"?:(?!.*apply-setters)/;

const MARKED_NAME = /\bname"?:.*kpt-set/;

/** For a package that does not render: whether its sources leave room for an object of a name. */
export function guessDeclarations(sources: Sources, directory: string): (name: string) => boolean {
  const texts = attempt(() => {
    const { manifests, files, subpackages } = sources.listing(directory);
    if (subpackages.length > 0 || files.some(isKustomizationFile)) return undefined;
    const kptfiles = sources.ancestors(directory).map((folder) => posix.join(folder, KPTFILE));
    return new Map([...kptfiles, ...manifests].map((file) => [file, sources.text(file)]));
  });
  return texts instanceof Map ? guessFromTexts(texts) : () => true;
}

/** The same for some files by their paths. They may not parse, so this errs on the side of yes. */
export function guessFromTexts(texts: ReadonlyMap<string, string>): (name: string) => boolean {
  const computesNames = [...texts].some(
    ([file, text]) =>
      isKustomizationFile(file) ||
      MARKED_NAME.test(text) ||
      (posix.basename(file) === KPTFILE && BRINGS_OBJECTS.test(text)),
  );
  return computesNames ? () => true : namesInTexts(texts.values());
}

/** Whether a name is written in any of these texts. */
export function namesInTexts(texts: Iterable<string>): (name: string) => boolean {
  const words = new Set([...texts].join('\n').match(/[\w.:@+-]+/g));
  return (name) => words.has(name) || /[^\w.:@+-]/.test(name);
}
