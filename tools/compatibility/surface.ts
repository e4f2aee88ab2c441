import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import ts from 'typescript';

/** By the name of an executor or generator, each option's default, or null where it has none. */
type Defaults = Record<string, Record<string, unknown>>;

/** What programs and workspaces can name of a release. */
export interface Surface {
  readonly entryPoints: readonly string[];
  readonly commands: readonly string[];
  readonly exports: readonly string[];
  readonly apiExports: readonly string[];
  /** What `nx-kpt/api` declares, types too, and each member of a type as `Type.member`. */
  readonly apiDeclarations: readonly string[];
  readonly executors: Defaults;
  readonly generators: Defaults;
  readonly annotations: readonly string[];
}

/** Reads it from the built plugin in a checkout. */
export async function surfaceOf(checkout: string): Promise<Surface> {
  const path = (file: string): string => join(checkout, 'packages/nx-kpt', file);
  const read = (file: string): unknown => JSON.parse(readFileSync(path(file), 'utf8'));
  const load = async (file: string): Promise<Record<string, object>> =>
    (await import(pathToFileURL(path(file)).href)) as Record<string, object>;
  const defaultsOf = (kind: string): Defaults => {
    const entries = (read(`${kind}.json`) as Record<string, Record<string, { schema: string }>>)[
      kind
    ];
    return mapValues(entries ?? {}, ({ schema }) => {
      const { properties } = read(schema) as { properties: Record<string, { default?: unknown }> };
      return mapValues(properties, (option) => option.default ?? null);
    });
  };

  const manifest = read('package.json') as { exports: object; bin: object };
  return {
    entryPoints: Object.keys(manifest.exports),
    commands: Object.keys(manifest.bin),
    exports: Object.keys(await load('dist/index.js')),
    apiExports: Object.keys(await load('dist/api/index.js')),
    apiDeclarations: declarationsOf(path('dist/api/index.d.ts')),
    executors: defaultsOf('executors'),
    generators: defaultsOf('generators'),
    annotations: Object.values(
      (await load('src/package/annotations.ts')).ANNOTATIONS ?? {},
    ) as string[],
  };
}

function declarationsOf(file: string): string[] {
  const program = ts.createProgram([file], { noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const source = program.getSourceFile(file);
  const module = source && checker.getSymbolAtLocation(source);
  if (!module) throw new Error(`${file} is missing. Run: npm run build`);
  return checker.getExportsOfModule(module).flatMap((symbol) => {
    const members = checker.getDeclaredTypeOfSymbol(symbol).getProperties();
    return [symbol.name, ...members.map(({ name }) => `${symbol.name}.${name}`)];
  });
}

function mapValues<From, To>(
  record: Record<string, From>,
  map: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}
