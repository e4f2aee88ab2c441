import { type KubeObject, annotationOf } from '../kubernetes/object.ts';
import { splitList } from '../package/annotations.ts';
import { matchesReference, readConfig } from '../package/function-config.ts';
import { asObject, completeKustomization, missingFrom } from '../package/resources.ts';
import { selects } from '../package/selectors.ts';
import type { Sources } from '../package/sources.ts';
import { isEncrypted } from '../secrets/sops/document.ts';
import { editYaml } from '../yaml/edit.ts';
import { readYaml } from '../yaml/read.ts';
import { clone, textAt } from '../yaml/trivia.ts';
import { type Mapping, ensureMapping, isMapping, mappingAt, put, valueAt } from '../yaml/value.ts';
import { keepsValuesInData, overlayFile, overlaysOf, settersFileText } from './overlay.ts';
import { settersStepsOf } from './steps.ts';
import { STRINGS_ANNOTATION, substitute } from './substitute.ts';
import type { Values } from './values.ts';

export type Assignments = ReadonlyMap<string, string>;

/** New contents for files, on top of the sources. Nothing is written to disk here. */
export class FileChanges {
  readonly #sources: Sources;
  readonly changes: Map<string, string>;

  constructor(sources: Sources, changes: ReadonlyMap<string, string> = new Map()) {
    this.#sources = sources;
    this.changes = new Map(changes);
  }

  /** Gives values to one environment of a package. */
  writeOverlay(directory: string, environment: string, assignments: Assignments): void {
    settersStepsOf(this.#sources.kptfile(directory));
    const file = overlaysOf(this.#sources, directory).get(environment);
    const text = file === undefined ? '' : this.#text(file);
    if (file === undefined || readYaml(text, file).length === 0) {
      const content = settersFileText(`setters-${environment}`, Object.fromEntries(assignments));
      this.changes.set(
        file ?? overlayFile(directory, environment),
        text.replace(/[^\n]$/, '$&\n') + content,
      );
      return;
    }
    this.#edit(file, (overlay) =>
      setAll(keepsValuesInData(overlay) ? ensureMapping(overlay, 'data') : overlay, assignments),
    );
  }

  /** Gives values to a package: in its configs, and in every marked field that they reach. */
  async writeValues(directory: string, assignments: Assignments, values: Values): Promise<void> {
    const kptfile = this.#sources.kptfile(directory);
    const steps = settersStepsOf(kptfile).map((step) => ({
      step,
      config: readConfig(this.#sources, kptfile, step),
    }));
    const base = await values.base(directory);

    for (const [position, { step, config }] of steps.entries()) {
      const accepted = new Map(
        [...assignments].filter(([name]) =>
          base.has(name) ? valueAt(config?.object, 'data', name) !== undefined : position === 0,
        ),
      );
      if (accepted.size === 0) continue;

      const { configPath, configRef } = step;
      this.#edit(config?.file ?? kptfile.file, (document) => {
        if (configRef && !matchesReference(configRef, document)) return;
        const data =
          configPath || configRef
            ? ensureMapping(document, 'data')
            : ensureMapping(mappingAt(document, ...step.path) ?? {}, 'configMap');
        setAll(data, accepted);
      });
      const strings = new Set(splitList(config && annotationOf(config.object, STRINGS_ANNOTATION)));
      const files = this.#markedFiles(directory, accepted);
      const knownValue = await values.lookupFor(files);
      for (const file of files) {
        this.#edit(file, (document) => {
          // Skip it, as an edit would break the MAC. The render still fills the field in.
          if (isEncrypted(document)) return;
          const header = clone(document);
          completeKustomization(header, file);
          const isSelected = !missingFrom(header) && selects(step, asObject(header));
          if (!isSelected && !this.#isValuesFile(file)) return;
          substitute(
            { object: document as KubeObject, file },
            { values: accepted, strings, knownValue },
          );
        });
      }
    }
  }

  #markedFiles(directory: string, assignments: Assignments): string[] {
    const references = [...assignments.keys()].map((name) => `\${${name}}`);
    return this.#sources
      .tree(directory)
      .filter((member) => !this.#sources.kptfile(member).legacy)
      .map((member) => this.#sources.listing(member))
      .flatMap(({ manifests, valuesFiles = [] }) => [...manifests, ...valuesFiles])
      .filter((file) => references.some((reference) => this.#text(file).includes(reference)));
  }

  #isValuesFile(file: string): boolean {
    const [directory = '.'] = this.#sources.ancestors(file);
    return this.#sources.listing(directory).valuesFiles?.includes(file) ?? false;
  }

  #text(file: string): string {
    return this.changes.get(file) ?? this.#sources.text(file);
  }

  #edit(file: string, change: (document: Mapping) => void): void {
    const before = this.#text(file);
    const after = editYaml(before, file, (documents) => {
      for (const { value } of documents) if (isMapping(value)) change(value);
    });
    if (after !== before) this.changes.set(file, after);
  }
}

function setAll(data: Mapping, assignments: Assignments): void {
  for (const [name, value] of assignments) if (textAt(data, name) !== value) put(data, name, value);
}
