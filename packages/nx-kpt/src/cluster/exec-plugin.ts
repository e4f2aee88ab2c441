import { isatty } from 'node:tty';
import { runProgram } from '../support/program.ts';
import { type Mapping, listAt, mappingsAt, stringAt } from '../yaml/value.ts';
import { parseJsonObject } from './http.ts';
import { type ContextConfig, type Login, dataOrFile, loginError, stringsIn } from './login.ts';

/** The name of the cluster's extension that holds its settings for the plugin. */
const CLUSTER_EXTENSION = 'client.authentication.k8s.io/exec';

/** Runs a credential plugin, by the protocol of `client.authentication.k8s.io`. */
export async function execPluginLogin(config: ContextConfig, exec: Mapping): Promise<Login> {
  const command = stringAt(exec, 'command') ?? '';
  const fail = (reason: string, remedy?: string): Error =>
    loginError(config, 'credential-plugin-failed', `the plugin ${command} ${reason}`, remedy);

  // Give the terminal only to a plugin that requires it, since Nx may be reading it too.
  const interactive = exec.interactiveMode === 'Always';
  if (interactive && !isatty(0)) {
    throw fail(
      'has interactiveMode: Always, and standard input is not a terminal.',
      'Log in with kubectl first, and set interactiveMode: IfAvailable in the kubeconfig.',
    );
  }
  const cluster = exec.provideClusterInfo === true ? clusterInfo(config) : undefined;
  const request = {
    kind: 'ExecCredential',
    apiVersion: exec.apiVersion,
    spec: { cluster, interactive },
  };
  const { outcome, ending, stdout, stderr } = await runProgram(
    command,
    stringsIn(listAt(exec, 'args')),
    {
      env: {
        ...config.variables,
        ...variablesOf(exec),
        KUBERNETES_EXEC_INFO: JSON.stringify(request),
      },
      inheritStdin: interactive,
      onStderr: (text) => config.notify(text.trimEnd()),
    },
  );
  if (outcome === 'not found') {
    const remedy = 'Install it, or correct its command in the kubeconfig.';
    throw fail('was not found.', stringAt(exec, 'installHint')?.trim() || remedy);
  }
  if (outcome !== 'succeeded') throw fail(`failed with ${ending}.\n${stderr}`.trimEnd());

  const response = parseJsonObject(stdout.toString());
  const field = (name: string): string | undefined =>
    stringAt(response, 'status', name) || undefined;
  const [token, cert, key] = ['token', 'clientCertificateData', 'clientKeyData'].map(field);
  if (!response) throw fail('did not print an ExecCredential as JSON.');
  if (!cert !== !key) throw fail('gave only one of a certificate and its key.');
  if (!token && !cert) throw fail('gave neither a token nor a certificate.');
  return {
    token,
    cert,
    key,
    expiresAt: Date.parse(field('expirationTimestamp') ?? '') || undefined,
  };
}

function variablesOf(exec: Mapping): Record<string, string> {
  return Object.fromEntries(
    mappingsAt(exec, 'env').map((it) => [stringAt(it, 'name') ?? '', stringAt(it, 'value') ?? '']),
  );
}

function clusterInfo({ server, cluster }: ContextConfig): Mapping {
  const extension = mappingsAt(cluster, 'extensions').find(
    ({ name }) => name === CLUSTER_EXTENSION,
  );
  return {
    server: stringAt(cluster, 'server') ?? server,
    'tls-server-name': cluster['tls-server-name'] || undefined,
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': dataOrFile(cluster, 'certificate-authority')?.toString('base64'),
    'proxy-url': cluster['proxy-url'] || undefined,
    'disable-compression': cluster['disable-compression'] || undefined,
    config: extension?.extension ?? null,
  };
}
