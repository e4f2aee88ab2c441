import type { ProgramIdentity } from '../../../functions/function.ts';
import { isFullCommitId } from '../../../upstream/git/refs.ts';
import type { Git } from '../../../upstream/git/run.ts';

const RAW_FILE = /^https?:.*\.(ya?ml|json)$/;

/** The ways in which kustomize tells a repository from a path inside it, in its order. */
const REPOSITORY_PATTERNS = [
  /^.*\/_git\/[^/]+/,
  /^.*?[^:/](?=\/\/)/,
  /^.*?\.git(?=\/|$)/,
  /^file:.*/,
  /^(\w+:\/\/[^/]+\/|[^/:]+[:/])[^/]+\/[^/]+/,
];

export function isRemote(referent: string): boolean {
  return /^([a-z][\w+.-]*:\/\/|git::|[\w.-]+@[\w.-]+:|github\.com[/:])/i.test(referent);
}

/**
 * Identifies the content of a remote base. It asks the repository whether the ref is a tag, and for
 * its commit, since a ref's name does not show whether it can move.
 */
export async function remoteIdentity(git: Git, url: string): Promise<ProgramIdentity> {
  const [address = '', query] = url.split('?');
  const parameters = new URLSearchParams(query);
  const ref = parameters.get('ref') || parameters.get('version');
  const commits = ref ? [ref] : RAW_FILE.test(address) ? address.split('/') : [];
  if (commits.some(isFullCommitId)) return url;

  const moving = { uncacheable: 'a remote base is not pinned to a commit or a tag' };
  if (!ref) return moving;
  const tag = ref.startsWith('refs/') ? ref : `refs/tags/${ref}`;
  const args = ['ls-remote', '--', repositoryOf(address), tag, `refs/heads/${ref}`];
  const found = (await git.ask(args)) ?? '';
  return /^\w+\trefs\/tags\/.*$/.test(found) ? found : moving;
}

/** What kustomize clones for an address. */
export function repositoryOf(address: string): string {
  const plain = address.replace(/^git::/i, '').replace(/^github\.com[/:]/i, 'https://github.com/');
  return REPOSITORY_PATTERNS.map((pattern) => pattern.exec(plain)?.[0]).find(Boolean) ?? plain;
}
