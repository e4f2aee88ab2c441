import { DiagnosticError, type Location } from '../support/diagnostic.ts';
import { escapes, joinPath } from '../support/paths.ts';
import { locateField } from '../yaml/locator.ts';
import { readYaml } from '../yaml/read.ts';
import { textAt, textsOf } from '../yaml/trivia.ts';
import {
  type FieldPath,
  type Mapping,
  isMapping,
  mappingAt,
  mappingsAt,
  stringAt,
} from '../yaml/value.ts';
import { type Fail, checkKptfileShape } from './kptfile-shape.ts';

export const KPTFILE = 'Kptfile';

export interface Kptfile {
  readonly file: string;
  /** The whole document, for fields that have no property here. Do not change it. */
  readonly data: Mapping;
  /** Whether it is in kpt's v1alpha1 format. Nothing but its name and annotations is read then. */
  readonly legacy: boolean;
  readonly name: string;
  readonly annotations: Readonly<Record<string, string>>;
  readonly upstream?: Upstream;
  readonly upstreamLock?: UpstreamLock;
  /** The lock of a package that came from a store other than git, such as Porch's database. */
  readonly genericLock?: Readonly<Record<string, string>>;
  readonly mutators: readonly Step[];
  readonly validators: readonly Step[];
  /** Where a field stands, for an error message. */
  locate(...path: FieldPath): Location;
}

export interface GitSource {
  readonly repo: string;
  readonly directory: string;
  readonly ref: string;
}

export interface Upstream extends GitSource {
  readonly updateStrategy?: string;
}

export interface UpstreamLock extends GitSource {
  readonly commit: string;
}

/** Names a resource of the package. Without `apiVersion` or `namespace`, any of them matches. */
export interface ConfigRef {
  readonly apiVersion?: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

/** A CEL expression over a step's selected resources. The step is skipped where it is false. */
export interface Condition {
  readonly field: 'when' | 'condition';
  readonly expression: string;
}

/** One function of a pipeline. It has an `image` or an `exec`, and at most one kind of config. */
export interface Step {
  /** Its place in the Kptfile. */
  readonly path: FieldPath;
  readonly name?: string;
  readonly image?: string;
  readonly tag?: string;
  readonly exec?: string;
  /** As written: relative to the package. */
  readonly configPath?: string;
  readonly configMap?: Readonly<Record<string, string>>;
  readonly configRef?: ConfigRef;
  readonly condition?: Condition;
  readonly selectors: readonly Mapping[];
  readonly exclude: readonly Mapping[];
}

export function parseKptfile(text: string, file: string): Kptfile {
  const locate = (...path: FieldPath): Location => locateField(text, { file }, path);
  const fail: Fail = (path, reason, remedy) => {
    throw new DiagnosticError('kptfile-invalid', reason, { at: locate(...path), remedy });
  };

  const [document, ...others] = readYaml(text, file);
  const data = document?.value;
  if (!isMapping(data) || data.kind !== KPTFILE || others.length > 0) {
    return fail(
      ['kind'],
      'this is not a Kptfile.',
      'It must be one document, with "apiVersion: kpt.dev/v1" and "kind: Kptfile".',
    );
  }
  const legacy = /^kpt\.dev\/v1alpha[12]$/.test(stringAt(data, 'apiVersion') ?? '');
  if (!legacy) checkKptfileShape(data, joinPath(file, '..'), fail);

  const fields = legacy ? {} : data;
  const steps = (stage: string): Step[] =>
    mappingsAt(fields, 'pipeline', stage).map((step, index) =>
      parseStep(step, ['pipeline', stage, index], fail),
    );
  const upstream = mappingAt(fields, 'upstream');
  const lock = mappingAt(fields, 'upstreamLock', 'git');
  const genericLock = mappingAt(fields, 'upstreamLock', 'generic');
  return {
    file,
    data,
    legacy,
    name: textAt(mappingAt(data, 'metadata') ?? {}, 'name') ?? '',
    annotations: textsOf(mappingAt(data, 'metadata', 'annotations')),
    upstream: upstream && {
      ...parseGitSource(mappingAt(upstream, 'git')),
      updateStrategy: stringAt(upstream, 'updateStrategy'),
    },
    upstreamLock: lock && { ...parseGitSource(lock), commit: textsOf(lock).commit ?? '' },
    genericLock: genericLock && !lock ? textsOf(genericLock) : undefined,
    mutators: steps('mutators'),
    validators: steps('validators'),
    locate,
  };
}

/** Fails for a v1alpha1 package, naming the way forward. */
export function requireCurrent(kptfile: Kptfile): void {
  if (!kptfile.legacy) return;
  throw new DiagnosticError(
    'kptfile-v1alpha1',
    'this package is in the old v1alpha1 format of kpt.',
    {
      at: kptfile.locate('apiVersion'),
      remedy: `Convert it: nx generate nx-kpt:migrate-v1 ${joinPath(kptfile.file, '..')}`,
    },
  );
}

export function stepsOf({ mutators, validators }: Kptfile): Step[] {
  return [...mutators, ...validators];
}

function parseGitSource(git: Mapping | undefined): GitSource {
  const { repo = '', directory = '', ref = '' } = textsOf(git);
  return { repo, directory, ref };
}

function parseStep(step: Mapping, path: FieldPath, fail: Fail): Step {
  const text = (key: string): string | undefined =>
    step[key] === null ? undefined : textAt(step, key) || undefined;
  const [image, exec, configPath] = [text('image'), text('exec'), text('configPath')];
  const configMap = textsOf(mappingAt(step, 'configMap'));
  const hasConfigMap = Object.keys(configMap).length > 0;

  if ((image === undefined) === (exec === undefined)) {
    fail(path, 'a function needs either an image or an exec.', 'Give it exactly one of the two.');
  }
  const configRef = parseConfigRef(step, path, fail);
  const allowOne = (fields: Record<string, unknown>): void => {
    const [first, second] = Object.keys(fields).filter((field) => fields[field]);
    if (second)
      fail(path, `a function cannot have both ${first} and ${second}.`, 'Remove one of them.');
  };
  allowOne({ configMap: hasConfigMap, configPath, configRef });
  // kpt calls the field `when`. Its proposal called it `condition`, which is read as the same.
  allowOne({ when: text('when'), condition: text('condition') });
  const field = text('when') ? 'when' : 'condition';
  const expression = text(field);
  if (configPath !== undefined && escapes(configPath)) {
    fail(
      [...path, 'configPath'],
      'configPath must be a relative path inside the package.',
      'Move the config into this package.',
    );
  }
  return {
    path,
    name: text('name'),
    image,
    tag: text('tag'),
    exec,
    configPath,
    configMap: hasConfigMap ? configMap : undefined,
    configRef,
    condition: expression === undefined ? undefined : { field, expression },
    selectors: mappingsAt(step, 'selectors'),
    exclude: mappingsAt(step, 'exclude'),
  };
}

function parseConfigRef(step: Mapping, path: FieldPath, fail: Fail): ConfigRef | undefined {
  const reference = mappingAt(step, 'configRef');
  if (!reference) return undefined;
  const text = (key: string): string | undefined =>
    reference[key] === null ? undefined : textAt(reference, key) || undefined;
  const [kind, name] = [text('kind'), text('name')];
  if (kind === undefined || name === undefined) {
    return fail([...path, 'configRef'], 'configRef needs a kind and a name.', 'Give both.');
  }
  return { apiVersion: text('apiVersion'), kind, name, namespace: text('namespace') };
}
