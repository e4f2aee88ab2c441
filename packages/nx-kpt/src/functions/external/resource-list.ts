import { join } from 'node:path';
import { type KubeObject, type Resource, describeObject } from '../../kubernetes/object.ts';
import { asObject, missingFrom } from '../../package/resources.ts';
import type { Sources } from '../../package/sources.ts';
import { remember } from '../../support/collections.ts';
import { DiagnosticError, attempt } from '../../support/diagnostic.ts';
import { escapes, joinPath } from '../../support/paths.ts';
import { readYaml } from '../../yaml/read.ts';
import { clone } from '../../yaml/trivia.ts';
import { type Value, listAt, stringAt, valueAt } from '../../yaml/value.ts';
import { writeField } from '../../yaml/write.ts';
import type { FunctionInput, FunctionResult } from '../function.ts';
import { defaultFileOf } from '../shared/generated.ts';
import { type Placement, putPlacement, readPlacement, removePlacement } from './annotations.ts';
import { restoreComments } from './comments.ts';
import { readResults } from './results.ts';

interface Item {
  readonly resource: Resource;
  readonly directory: string;
  readonly placement: Required<Placement>;
}

const FIX_THE_FUNCTION = 'A function prints a ResourceList on stdout, and its messages on stderr.';

/** The input and output of one function call. Its errors complete the words "the function …". */
export class ResourceList {
  readonly #input: FunctionInput;
  readonly #items = new Map<string | undefined, Item>();
  /** The packages of the items, by their absolute folders. */
  readonly #packages = new Map<string | undefined, string>();

  constructor(input: FunctionInput, sources: Sources) {
    this.#input = input;
    const folders = new Map<string, string>();
    const counts = new Map<string, number>();
    for (const resource of input.resources) {
      const directory = sources.ancestors(resource.file)[0] ?? input.directory;
      const index = counts.get(resource.file) ?? 0;
      counts.set(resource.file, index + 1);
      const placement = {
        path: directory === '.' ? resource.file : resource.file.slice(directory.length + 1),
        index: String(index),
        packagePath: remember(folders, directory, () => join(sources.root, directory)),
        id: String(this.#items.size + 1),
      };
      this.#items.set(placement.id, { resource, directory, placement });
      this.#packages.set(placement.packagePath, directory);
    }
  }

  /** The function's input. Items start in the first column, as scripts written for kpt expect. */
  write(): string {
    const items = [...this.#items.values()].map(({ resource, placement }) => {
      const object = clone(resource.object);
      putPlacement(object, placement);
      return writeField([object], 0, '');
    });
    const { config } = this.#input;
    return [
      'apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n',
      items.length === 0 ? 'items: []\n' : `items:\n${items.join('')}`,
      config ? writeField({ functionConfig: config }, 'functionConfig', '') : '',
    ].join('');
  }

  /** The input for a function that runs in this process. It annotates the objects themselves. */
  annotateItems(): KubeObject[] {
    return Array.from(this.#items.values(), ({ resource, placement }) => {
      putPlacement(resource.object, placement);
      return resource.object;
    });
  }

  /** Reads what a function printed. The results of one that failed may be all that can be read. */
  read(output: string): { results: FunctionResult[]; resources: () => Resource[] } {
    const documents = attempt(() => readYaml(output, 'output').map(({ value }) => value));
    const [list] = documents instanceof DiagnosticError ? [] : documents;
    return {
      results: readResults(list, this.#input.resources),
      resources: () => this.resourcesOf(itemsOf(documents)),
    };
  }

  /** The resources that a function's output items stand for. */
  resourcesOf(values: readonly Value[]): Resource[] {
    const taken = new Set<string>();
    return values.map((value) => {
      const missing = missingFrom(value);
      if (missing) refuse(`printed something that is not a resource: it has no ${missing}.`);
      const object = asObject(value);
      const origin = this.#items.get(readPlacement(object).id);
      const placement = readPlacement(object, origin?.placement);
      const file = this.#fileOf(object, placement, origin);

      const place = `${file}, index ${placement.index ?? ''}`;
      if (placement.path !== undefined && placement.index !== undefined && taken.has(place)) {
        refuse(
          `put two resources at one place: ${place}.`,
          `Give ${describeObject(object)} its own path or index annotation, or neither.`,
        );
      }
      taken.add(place);
      removePlacement(object);
      restoreComments(origin?.resource.object ?? {}, object);
      return {
        object,
        file,
        line: origin?.resource.file === file ? origin.resource.line : undefined,
      };
    });
  }

  #fileOf(object: KubeObject, { path, packagePath }: Placement, origin: Item | undefined): string {
    if (origin && path === origin.placement.path && packagePath === origin.placement.packagePath)
      return origin.resource.file;
    // As in kpt, a path that starts with a slash starts at the package.
    const relative = path?.replace(/^\/+/, '') ?? defaultFileOf(object);
    if (escapes(relative)) {
      refuse(
        `put ${describeObject(object)} outside its package, at ${relative}.`,
        'A path annotation must be relative, and stay inside the package.',
      );
    }
    const own = packagePath === undefined ? undefined : origin?.directory;
    return joinPath(this.#packages.get(packagePath) ?? own ?? this.#input.directory, relative);
  }
}

/** kpt also takes a List, or a plain stream of resources. */
function itemsOf(documents: readonly Value[] | DiagnosticError): readonly Value[] {
  if (documents instanceof DiagnosticError)
    return refuse(`printed what cannot be read (${documents.message.split('\n', 1).join()})`);
  const [first, ...others] = documents;
  if (first === undefined) refuse('printed nothing, which would remove every resource.');
  const isList = /^(Resource)?List$/.test(stringAt(first, 'kind') ?? '') && others.length === 0;
  if (!isList) return documents;
  if (!Array.isArray(valueAt(first, 'items') ?? [])) refuse('printed items that are not a list.');
  return listAt(first, 'items');
}

function refuse(reason: string, remedy = FIX_THE_FUNCTION): never {
  throw new DiagnosticError('function-output-invalid', reason, { remedy });
}
