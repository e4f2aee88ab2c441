import type { GitSource } from '../package/kptfile.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { escapes } from '../support/paths.ts';
import { didYouMean } from '../support/words.ts';
import { namesUnder, pathInRepository } from './git/refs.ts';
import type { Repository } from './git/repository.ts';

/** A fault in one field of a Kptfile's `upstream.git`. */
export class UpstreamFieldError extends DiagnosticError {
  readonly field: keyof GitSource;

  constructor(code: string, field: keyof GitSource, reason: string, remedy: string) {
    super(code, reason, { remedy });
    this.field = field;
  }
}

/** Whether an upstream is a folder of this repository as it is on disk, committed or not. */
export function followsFolder({ repo, ref }: GitSource): boolean {
  return repo === '.' && ref === 'HEAD';
}

export function checkSource(source: GitSource): void {
  for (const field of ['repo', 'ref'] as const) {
    if (source[field] !== '' && !source[field].startsWith('-')) continue;
    const example = field === 'repo' ? "a git repository's URL" : 'a tag, a branch or a commit';
    const fault = source[field] === '' ? `has no ${field}` : `has a ${field} that starts with "-"`;
    throw new UpstreamFieldError(
      'upstream-invalid',
      field,
      `the upstream ${fault}.`,
      `Set ${field} to ${example}.`,
    );
  }
  if (escapes(pathInRepository(source.directory))) {
    throw new UpstreamFieldError(
      'upstream-invalid',
      'directory',
      `the directory ${source.directory} is outside the repository.`,
      'Give its path from the top of the repository.',
    );
  }
}

export async function unknownRefError(
  repository: Repository,
  ref: string,
): Promise<DiagnosticError> {
  const refs = await repository.refs();
  const missing = (reason: string, remedy: string): DiagnosticError =>
    new UpstreamFieldError('upstream-ref-missing', 'ref', reason, remedy);
  if (repository.isLocal && refs.size === 0) {
    return missing(
      'this repository has no commit yet.',
      'Commit the upstream package, or set "repo: ." and "ref: HEAD" to read it from disk.',
    );
  }
  const names = [...namesUnder(refs, 'refs/tags/'), ...namesUnder(refs, 'refs/heads/')];
  const remedy = repository.isLocal
    ? 'Fetch it, or use HEAD for the commit that is checked out.'
    : `To list them, run: git ls-remote ${repository.name}`;
  return missing(
    `${repository.name} has no tag, branch or commit "${ref}".`,
    didYouMean(ref, names) + remedy,
  );
}
