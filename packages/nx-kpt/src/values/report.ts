import type { Sources } from '../package/sources.ts';
import { attemptOr, formatLocation } from '../support/diagnostic.ts';
import { formatTable } from '../support/table.ts';
import { didYouMean } from '../support/words.ts';
import { isCollection, mappingAt } from '../yaml/value.ts';
import type { FillContext } from './fill.ts';
import { ineffectiveMarkersIn } from './ineffective-markers.ts';
import { overlaysOf } from './overlay.ts';
import type { Setter } from './sources/source.ts';
import { settersConfigsOf } from './steps.ts';

const WIDEST_COLUMN = 48;

export interface ReportContext extends FillContext {
  /** The environments that the workspace declares. */
  readonly environments: readonly string[];
}

/** A table of the values that a package defines or uses, and then what looks wrong about them. */
export async function reportValues(directory: string, context: ReportContext): Promise<string[]> {
  const rows = await rowsOf(directory, context);
  const warnings = [
    ...(await valueWarnings(directory, context)),
    ...fileWarnings(directory, context),
  ];
  return [
    ...(rows.length > 0 ? formatTable(rows, WIDEST_COLUMN) : ['No setter values.']),
    ...warnings.map((text) => `warning: ${text.trimEnd()}`),
  ];
}

async function rowsOf(directory: string, { values }: ReportContext): Promise<string[][]> {
  const { usage, secretSetters } = values;
  const own = await values.own(directory);
  const show = (setter: Setter): string => {
    const { name, value } = setter;
    // An inherited value that no marker here uses may be for a Secret of another package.
    const isForOthers = setter.directory !== directory && !usage.inTree(directory).has(name);
    const isSecret =
      secretSetters.isSecret(setter, directory) ||
      secretSetters.reachesSecretBelow(name, directory);
    if (isSecret || isForOthers) return '(hidden)';
    return /^[\w./:@-]+$/.test(value) ? value : JSON.stringify(value);
  };
  return [...(await values.effective(directory)).values()]
    .filter(({ name }) => own.has(name) || usage.inPackage(directory).has(name))
    .map((setter) => [setter.name, show(setter), `from ${setter.origin}`]);
}

async function valueWarnings(directory: string, { values }: ReportContext): Promise<string[]> {
  const { usage } = values;
  const effective = await values.effective(directory);
  const uses = usage.inTree(directory);
  const warnings: string[] = [];
  for (const { name, value, origin } of (await values.own(directory)).values()) {
    const winner = effective.get(name);
    if (!uses.has(name)) {
      warnings.push(`${origin}: no marker uses "${name}". ${didYouMean(name, uses.keys())}`);
    } else if (winner && winner.value !== value) {
      warnings.push(`${origin}: "${name}" is overridden by ${winner.origin}.`);
    }
  }
  for (const [name, at] of usage.inPackage(directory)) {
    if (effective.has(name)) continue;
    warnings.push(
      `${formatLocation(at)}: the setter "${name}" has no value, so the field stays as it is. ${didYouMean(name, effective.keys())}`,
    );
  }
  return warnings;
}

function fileWarnings(directory: string, { sources, environments }: ReportContext): string[] {
  const undeclared = [...overlaysOf(sources, directory)]
    .filter(([name]) => !environments.includes(name))
    .map(
      ([name, file]) =>
        `${file}: nx.json has no environment "${name}", so this overlay is not used. ${didYouMean(name, environments)}`,
    );
  const markers = sources.listing(directory).manifests.flatMap((file) =>
    ineffectiveMarkersIn(
      attemptOr('', () => sources.text(file)),
      file,
    ),
  );
  return [...undeclared, ...markers, ...listWarnings(directory, sources)];
}

/** apply-setters takes a list that is not written as text for an empty value. */
function listWarnings(directory: string, sources: Sources): string[] {
  return settersConfigsOf(sources, directory).flatMap(({ object, file }) =>
    Object.entries(mappingAt(object, 'data') ?? {})
      .filter(([, value]) => isCollection(value))
      .map(
        ([name]) =>
          `${file}: "${name}" counts as empty, as it is not text. Write "${name}: |" above its items.`,
      ),
  );
}
