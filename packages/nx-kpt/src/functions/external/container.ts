import { randomUUID } from 'node:crypto';
import { CATALOG_REGISTRIES, type Image, imageOf } from '../../package/image.ts';
import type { Step } from '../../package/kptfile.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { type Variables, findProgram, runAtExit, runProgram } from '../../support/program.ts';
import { isVersionRange, newestInRange } from '../versions.ts';
import type { Command } from './exec.ts';

interface Runtime {
  readonly program: string;
  /** The variables for the runtime, which can choose another daemon, as DOCKER_HOST does. */
  readonly variables: Variables;
}

const RUNTIMES = ['docker', 'podman', 'nerdctl'];
/** `nobody`, by number, as an image need not have a list of users. */
const NOBODY = '65534:65534';
const RUNTIME_TIMEOUT_SECONDS = 30;

/** The command that runs an image step as kpt does: with no network and no privileges. */
export async function containerOf(step: Step, variables?: Variables): Promise<Command> {
  const runtime = findRuntime(variables);
  const name = `nx-kpt-${randomUUID()}`;
  return {
    program: runtime.program,
    args: [
      ...['run', '--rm', '-i', '--network', 'none', '--user', NOBODY],
      ...['--security-opt=no-new-privileges', `--name=${name}`],
      // Let signals end the client and remove the container, as a function may ignore them.
      ...['--sig-proxy=false', '--stop-timeout=0'],
      ...['-e', 'LOG_TO_STDERR=true', '-e', 'STRUCTURED_RESULTS=true'],
      await referenceOf(step, runtime),
    ],
    onKill: () => runAtExit(runtime.program, ['rm', '--force', name], RUNTIME_TIMEOUT_SECONDS),
  };
}

/** The ID of the image that a step would run now, if this machine has the image. */
export async function imageIdOf(step: Step, variables?: Variables): Promise<string | undefined> {
  const runtime = findRuntime(variables);
  const reference = await referenceOf(step, runtime);
  const [id] = await queryRuntime(runtime, ['image', 'inspect', '--format={{.Id}}', reference]);
  return id?.replace(/^sha256:/, '');
}

function findRuntime(variables: Variables = {}): Runtime {
  // As for any program, the run's variables are laid over those of the process.
  const chosen = variables.KPT_FN_RUNTIME ?? process.env.KPT_FN_RUNTIME;
  const program = (chosen ? [chosen] : RUNTIMES).find(findProgram);
  if (program !== undefined) return { program, variables };
  const missing = chosen ? `KPT_FN_RUNTIME names ${chosen}, which was not` : 'none was';
  throw new DiagnosticError(
    'container-runtime-missing',
    `needs a container runtime, and ${missing} found.`,
    { remedy: 'Install docker, podman or nerdctl. KPT_FN_RUNTIME chooses among them.' },
  );
}

async function referenceOf(step: Step, runtime: Runtime): Promise<string> {
  const { registry, name, tag, digest } = imageOf(step) as Image;
  const repository = `${registry || CATALOG_REGISTRIES[0]}/${name}`;
  // The runtime would take a leading dash for one of its own flags.
  if (!/^[a-z\d][\w.:/-]*$/i.test(repository)) {
    throw new DiagnosticError('image-invalid', 'is not the name of an image.', {
      remedy: 'Write <registry>/<name>:<tag>.',
    });
  }
  if (digest !== undefined) return `${repository}@${digest}`;
  if (!isVersionRange(tag)) return `${repository}:${tag}`;

  const tags = await queryRuntime(runtime, ['images', '--format={{.Tag}}', repository]);
  const newest = newestInRange(tags, tag);
  if (newest !== undefined) return `${repository}:${newest}`;
  throw new DiagnosticError(
    'image-missing',
    `has no image on this machine with a tag in the range "${tag}".`,
    { remedy: `Give it an exact tag, or run: ${runtime.program} pull ${repository}:<tag>` },
  );
}

/** The lines that a query prints; none if it fails. */
async function queryRuntime(
  { program, variables }: Runtime,
  args: readonly string[],
): Promise<string[]> {
  const timeoutSeconds = RUNTIME_TIMEOUT_SECONDS;
  const { outcome, stdout } = await runProgram(program, args, { env: variables, timeoutSeconds });
  return outcome === 'succeeded' ? stdout.toString().split(/\r?\n/).filter(Boolean) : [];
}
