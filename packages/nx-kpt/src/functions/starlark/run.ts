import {
  Budget,
  Dict,
  type Exports,
  List,
  type Position,
  type Program,
  StarlarkError,
  Struct,
  Tuple,
  compile,
  fail,
  toUtf8,
  typeOf,
} from '../../starlark/index.ts';
import { lazy, remember } from '../../support/collections.ts';
import { DiagnosticError, attempt } from '../../support/diagnostic.ts';
import type { Mapping, Value } from '../../yaml/value.ts';
import { ResourceList } from '../external/resource-list.ts';
import type { FunctionCall, FunctionInput, FunctionOutput, FunctionResult } from '../function.ts';
import { MappingDict, fromStarlark, toStarlark } from './data.ts';
import { createLocator } from './locate.ts';
import { type FunctionVersion, loadModule, refusalOf } from './modules.ts';
import { OpenApi } from './open-api.ts';

export interface Script {
  readonly source: string;
  /** The field of the config that holds it. */
  readonly path: readonly string[];
  readonly functionVersion: FunctionVersion;
}

/** The variables that kpt gives a container. The machine's own would make renders differ. */
const ENVIRONMENT = {
  PATH: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
  LOG_TO_STDERR: 'true',
  STRUCTURED_RESULTS: 'true',
};

const MAX_PRINTED_LINES = 1000;

const ERRORS = {
  syntax: { code: 'starlark-invalid', remedy: 'Correct the script.' },
  runtime: { code: 'starlark-failed', remedy: undefined },
  limit: { code: 'starlark-limit', remedy: 'Look for a loop or a recursion that does not end.' },
};

const compiledScripts = (): Map<string, Program> => new Map();
const loadedModules = (): Map<string, Exports | undefined> => new Map();

export function runScript(
  script: Script,
  input: FunctionInput,
  call: FunctionCall,
): FunctionOutput {
  const { sources, secrets, functionTimeout } = call.context;
  const locator = lazy(() => createLocator(script.source, script.path, call));
  const printed: { message: string; position: Position }[] = [];
  const list = new ResourceList(input, sources);
  const originals = list.annotateItems();
  const resourceList = new MappingDict({
    apiVersion: 'config.kubernetes.io/v1',
    kind: 'ResourceList',
    items: originals,
    functionConfig: input.config,
  });

  try {
    const budget = new Budget(undefined, functionTimeout);
    execute(script, call, resourceList, budget, (message, position) => {
      if (printed.length < MAX_PRINTED_LINES) printed.push({ message, position });
    });
    const results = printed.map(({ message, position }): FunctionResult => ({
      severity: 'info',
      message: secrets.mask(message),
      at: locator()(position).at,
    }));
    // A validator's edits are discarded.
    if (call.step.path.includes('validators')) return { resources: input.resources, results };

    const items = itemsOf(resourceList, originals, budget);
    const resources = attempt(() => list.resourcesOf(items));
    if (!(resources instanceof DiagnosticError)) return { resources, results };
    throw new DiagnosticError(
      resources.code,
      `the script ${resources.reason.replace(/^printed/, 'returned')}`,
      { remedy: 'Correct what it puts in ctx.resource_list["items"].' },
    );
  } catch (error) {
    if (!(error instanceof StarlarkError)) throw error;
    const { code, remedy } = ERRORS[error.kind];
    const { at, scriptLine } = error.position ? locator()(error.position) : {};
    const place = scriptLine === undefined ? '' : ` (line ${scriptLine} of the script)`;
    const lines = [
      `${error.position ? '' : "the script's result cannot be used: "}${error.message}${place}`,
      ...printed.map(({ message }) => `printed: ${message}`),
    ];
    throw new DiagnosticError(code, secrets.mask(lines.join('\n')), { at, remedy });
  }
}

function execute(
  { source, functionVersion }: Script,
  { context }: FunctionCall,
  resourceList: Dict,
  budget: Budget,
  print: (message: string, position: Position) => void,
): void {
  const { isExtended } = functionVersion;
  const program = remember(context.shared(compiledScripts), `${String(isExtended)} ${source}`, () =>
    compile(source, {
      predeclared: ['ctx'],
      sets: isExtended,
      recursion: isExtended,
      globalReassign: isExtended,
    }),
  );
  const ctx = new Struct([
    ['resource_list', resourceList],
    ['environment', toStarlark(ENVIRONMENT)],
    ['open_api', new OpenApi(context)],
  ]);
  const load = (module: string): Exports | undefined => {
    const refusal = refusalOf(module, functionVersion);
    if (refusal) fail(toUtf8(`cannot load ${module}: ${refusal}`));
    return remember(context.shared(loadedModules), module, () => loadModule(module));
  };
  program.run({ predeclared: new Map([['ctx', ctx]]), budget, print, load });
}

function itemsOf(resourceList: Dict, originals: readonly Mapping[], budget: Budget): Value[] {
  const items = resourceList.get('items') ?? new List();
  if (!(items instanceof List || items instanceof Tuple))
    fail(`ctx.resource_list["items"] is a ${typeOf(items)}, not a list`);
  // A resource that is listed twice must become two objects, so only one can keep the original.
  const unused = new Set(originals);
  return items.items.map((item) => {
    const original =
      item instanceof MappingDict && unused.delete(item.mapping) ? item.mapping : undefined;
    return fromStarlark(budget, item, original);
  });
}
