import {
  Dict,
  type Exports,
  type Value as StarlarkValue,
  base64,
  createRe,
  defineModule,
  fail,
  fromUtf8,
  hash,
  json,
  math,
  toUtf8,
} from '../../starlark/index.ts';
import { DiagnosticError, attempt } from '../../support/diagnostic.ts';
import { readYaml } from '../../yaml/read.ts';
import { fromStarlark, toStarlark } from './data.ts';
import { dumpYaml } from './yaml-dump.ts';

export interface FunctionVersion {
  /** Whether it has sets, recursion, `while`, reassigned globals and modules. */
  readonly isExtended: boolean;
  readonly hasKrmfn: boolean;
}

const NETWORK_MODULES = ['http.star', 'xlsx.star'];

const yaml = defineModule('yaml', {
  'loads(source)': (args) => {
    args.budget.spend(args.string(0).length);
    const documents = attempt(() => readYaml(fromUtf8(args.string(0)), 'the text'));
    if (documents instanceof DiagnosticError)
      fail(toUtf8(`line ${documents.at?.line ?? 1}: ${documents.reason.replace(/\.$/, '')}`));
    return toStarlark(documents[0]?.value ?? null);
  },
  'dumps(value, /, *args)': (args) =>
    [args.value(0), ...args.rest]
      .map((value) => toUtf8(dumpYaml(fromStarlark(args.budget, value))))
      .join('---\n'),
});

const krmfn = defineModule('krmfn', {
  'match_gvk(resource, api_version, kind, /)': (args) =>
    textAt(args.value(0), 'apiVersion') === args.string(1) &&
    textAt(args.value(0), 'kind') === args.string(2),
  'match_name(resource, name, /)': (args) =>
    textAt(args.value(0), 'metadata', 'name') === args.string(1),
  'match_namespace(resource, namespace, /)': (args) =>
    textAt(args.value(0), 'metadata', 'namespace') === args.string(1),
});

function textAt(resource: StarlarkValue, ...path: string[]): StarlarkValue {
  if (!(resource instanceof Dict)) fail('the first argument must be a resource');
  return (
    path.reduce<StarlarkValue | undefined>(
      (parent, key) => (parent instanceof Dict ? parent.get(key) : undefined),
      resource,
    ) ?? ''
  );
}

const MODULES = new Map<string, () => readonly [name: string, module: StarlarkValue]>([
  ['encoding/base64.star', () => ['base64', base64]],
  ['encoding/json.star', () => ['json', json]],
  ['encoding/yaml.star', () => ['yaml', yaml]],
  ['hash.star', () => ['hash', hash]],
  ['krmfn.star', () => ['krmfn', krmfn]],
  ['math.star', () => ['math', math]],
  ['re.star', () => ['re', createRe()]],
]);

/** Why a script cannot load a module in this version of the function, if it cannot. */
export function refusalOf(module: string, functionVersion: FunctionVersion): string | undefined {
  if (NETWORK_MODULES.includes(module)) return 'it reaches the network, which a script may not do';
  if (!MODULES.has(module))
    return `there is no such module, and a script cannot load files (the modules are ${[...MODULES.keys()].join(', ')})`;
  if (!functionVersion.isExtended) return 'modules need starlark v0.3 or later';
  return module === 'krmfn.star' && !functionVersion.hasKrmfn
    ? 'it needs starlark v0.4.1 or later'
    : undefined;
}

export function loadModule(module: string): Exports | undefined {
  const load = MODULES.get(module);
  return load && new Map([load()]);
}
