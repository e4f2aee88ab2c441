import { posix } from 'node:path';
import { KPTFILE, type Kptfile, parseKptfile } from '../package/kptfile.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { isWithin } from '../support/paths.ts';
import { type Files, isSameFile, packagesIn, subfolder, textOf, withSubfolder } from './files.ts';
import { UpstreamFieldError } from './source.ts';
import { isCurrent, isFromOtherStore } from './state.ts';
import { type Update, type UpdateOptions, updatePackage } from './update.ts';
import type { Upstreams } from './upstreams.ts';

export interface PullContext {
  readonly upstreams: Upstreams;
  /** Whether a package has a pull task of its own. */
  readonly isProject: (directory: string) => boolean;
}

export interface Plan {
  readonly files: Files;
  /** The package's own, then those of the packages inside it. */
  readonly updates: readonly Update[];
}

/** Pulls a package in memory, with the remote packages inside it, so that all change or none. */
export async function planPull(
  context: PullContext,
  directory: string,
  before: Files,
  options: UpdateOptions,
  outer: readonly Update[] = [],
): Promise<Plan> {
  const kptfile = kptfileAt(directory, before);
  const own = await withUpstreamLocation(kptfile, () =>
    updatePackage(context.upstreams, kptfile, before, options),
  );
  if (outer.some(({ version }) => version.tree === own.version.tree)) {
    throw new DiagnosticError(
      'upstream-cycle',
      'this package names an upstream that contains it, so the pull would never end.',
      { at: kptfile.locate('upstream'), remedy: 'Point it at another directory.' },
    );
  }

  let { files } = own;
  const updates = [own];
  for (const folder of packagesIn(files)) {
    const nested = posix.join(directory, folder);
    if (updates.slice(1).some((update) => isWithin(nested, update.directory))) continue;
    const content = subfolder(files, folder);
    const isChanged = !isSameFile(content.get(KPTFILE), before.get(`${folder}/${KPTFILE}`));
    if (context.isProject(nested) && !isChanged) continue;
    if (!/\bupstream"?:/.test(textOf(content.get(KPTFILE)) ?? '')) continue;

    const inner = kptfileAt(nested, content);
    const update = options.update && !context.isProject(nested) && !isFromOtherStore(inner);
    if (
      !inner.upstream ||
      (!update && isCurrent(context.upstreams.git.folder, inner, [...content.keys()]))
    )
      continue;
    const plan = await planPull(context, nested, content, { update, prefer: options.prefer }, [
      ...outer,
      own,
    ]);
    files = withSubfolder(files, folder, plan.files);
    updates.push(...plan.updates);
  }
  return { files, updates };
}

/** Runs `action`. An error that has no location gets that of the Kptfile's `upstream`. */
export async function withUpstreamLocation<T>(
  kptfile: Kptfile,
  action: () => Promise<T>,
): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (!(error instanceof DiagnosticError) || error.at) throw error;
    const field = error instanceof UpstreamFieldError ? error.field : 'repo';
    const at = kptfile.locate('upstream', 'git', field);
    throw new DiagnosticError(error.code, error.reason, { at, remedy: error.remedy });
  }
}

function kptfileAt(directory: string, files: Files): Kptfile {
  const file = posix.join(directory, KPTFILE);
  if (files.get(KPTFILE)?.mode === 'link') {
    throw new DiagnosticError(
      'pull-path-blocked',
      'this is a symbolic link, and a pull never writes through one.',
      { at: { file }, remedy: 'Replace it with the file itself.' },
    );
  }
  return parseKptfile(textOf(files.get(KPTFILE)) ?? '', file);
}
