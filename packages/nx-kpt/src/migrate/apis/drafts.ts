import { isEncrypted } from '../../secrets/sops/document.ts';
import { remember } from '../../support/collections.ts';
import { DiagnosticError, type Location, attempt, attemptOr } from '../../support/diagnostic.ts';
import { editYaml } from '../../yaml/edit.ts';
import { FieldLocator } from '../../yaml/locator.ts';
import { restoreComments } from '../../yaml/lost-comments.ts';
import { type YamlDocument, readYaml } from '../../yaml/read.ts';
import {
  type Collection,
  type FieldPath,
  type Key,
  type Mapping,
  type Value,
  isCollection,
  isMapping,
  listAt,
  put,
  valueAt,
} from '../../yaml/value.ts';
import type { Files } from '../files.ts';

/** A value that can be changed in place, with its position in its file. */
export interface Part<T extends Value = Mapping> {
  readonly value: T;
  readonly file: string;
  /** The position of its document among those of the file that hold something. */
  readonly document: number;
  readonly path: FieldPath;
}

/** The mapping at a path inside a part, or each mapping of the list there. */
export function partsAt(part: Part<Value>, ...path: FieldPath): Part[] {
  const value = valueAt(part.value, ...path);
  if (isMapping(value)) return [{ ...part, value, path: [...part.path, ...path] }];
  return listAt(value).flatMap((_, index) => partsAt(part, ...path, index));
}

/** Every mapping inside a part, at any depth. */
export function partsWithin(part: Part<Collection>): Part[] {
  return Object.keys(part.value)
    .flatMap((key) => partsAt(part, Array.isArray(part.value) ? Number(key) : key))
    .flatMap((child) => [child, ...partsWithin(child)]);
}

/** Files held as data, so that a change can span several of them before any is written. */
export class Drafts {
  readonly #files: Files;
  readonly #documents = new Map<string, YamlDocument[] | undefined>();
  readonly #inlined: (() => void)[] = [];
  readonly #failures: DiagnosticError[] = [];
  readonly #saved = new Map<string, YamlDocument[]>();
  readonly #locator: FieldLocator;

  constructor(files: Files) {
    this.#files = files;
    this.#locator = new FieldLocator((file) => files.read(file));
  }

  /** The documents of a file. One that is missing or is not YAML has none. */
  open(file: string): Part<Collection>[] {
    if (!this.#files.has(file)) return [];
    const documents = remember(this.#documents, file, () =>
      attemptOr(undefined, () => readYaml(this.#files.read(file), file)),
    );
    return (documents ?? []).flatMap(({ value }, document) =>
      isCollection(value) ? { value, file, document, path: [] } : [],
    );
  }

  /** Whether a file has been opened, and was YAML. */
  isOpen(file: string): boolean {
    return Array.isArray(this.#documents.get(file));
  }

  /** The documents in a field that holds YAML as text. */
  openInline(holder: Part<Collection>, key: Key): Part<Collection>[] {
    const text = valueAt(holder.value, key);
    if (typeof text !== 'string') return [];
    const documents = attemptOr(undefined, () => readYaml(text, holder.file));
    if (!documents) return [];
    this.#inlined.push(() => {
      const isJson = /^\s*(\[\s*)?\{\s*"/.test(text);
      put(holder.value, key, this.#edit(text, holder.file + (isJson ? '.json' : ''), documents));
    });
    return documents.flatMap(({ value }) =>
      isCollection(value) ? { ...holder, value, path: [...holder.path, key] } : [],
    );
  }

  /** Writes the files that changed. Returns what kept any from being written. */
  save(isWritable: (file: string) => boolean): DiagnosticError[] {
    // Text inside text was opened last, and must be written first.
    for (const writeBack of this.#inlined.toReversed()) writeBack();
    for (const [file, documents] of this.#documents) {
      if (!documents) continue;
      const before = this.#files.read(file);
      const after = this.#edit(before, file, documents);
      if (after === before) continue;
      const at = { file };
      if (documents.some(({ value }) => isEncrypted(value))) {
        const reason = 'it must change too, but SOPS encrypts it. Edit it with sops.';
        this.#failures.push(new DiagnosticError('file-encrypted', reason, { at }));
      } else if (!isWritable(file)) {
        const reason = 'it must change too, but lies behind a symbolic link.';
        this.#failures.push(new DiagnosticError('file-behind-link', reason, { at }));
      } else this.#files.write(file, after);
    }
    return this.#failures;
  }

  /** The line of a field in the text as it was saved. */
  locate({ file, document, path }: Part<Value>, field: FieldPath): Location {
    const documents = remember(this.#saved, file, () => readYaml(this.#files.read(file), file));
    const line = documents[document]?.line ?? 1;
    return this.#locator.locate({ file, line }, [...path, ...field]);
  }

  #edit(text: string, file: string, wanted: readonly YamlDocument[]): string {
    const edited = attempt(() =>
      editYaml(text, file, (documents) => {
        for (const [index, document] of documents.entries()) {
          document.value = wanted[index]?.value ?? null;
        }
      }),
    );
    if (typeof edited === 'string') return restoreComments({ before: text, after: edited }, file);
    this.#failures.push(edited);
    return text;
  }
}
