import { readFileSync } from 'node:fs';
import http, { type OutgoingHttpHeaders } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { createSecureContext } from 'node:tls';
import { ExecAuth } from '@kubernetes/client-node/dist/exec_auth.js';
import { Problem, messageOf } from '../../support/problem.ts';
import { type Mapping, listAt, stringAt } from '../../yaml/value.ts';

/** The agent and headers for the requests of a kubeconfig's `user` to its `cluster`. */
export async function credentialsOf(
  context: string,
  cluster: Mapping,
  user: Mapping,
): Promise<RequestOptions> {
  // Importing the whole client takes longer than applying a hundred unchanged packages.
  const connect = cluster['proxy-url'] || user['auth-provider'] ? withWholeClient : directly;
  try {
    return await connect(cluster, user, { headers: headersOf(user) });
  } catch (error) {
    throw new Problem(
      `could not get credentials for the context "${context}": ${messageOf(error).trim()}`,
      { remedy: 'Log in to the cluster again, and check that kubectl can reach it.' },
    );
  }
}

function headersOf(user: Mapping): OutgoingHttpHeaders {
  const tokenFile = stringAt(user, 'tokenFile');
  const token = tokenFile ? readFileSync(tokenFile, 'utf8').trim() : stringAt(user, 'token');
  const impersonated = stringAt(user, 'as');
  return {
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(impersonated && {
      'Impersonate-User': impersonated,
      'Impersonate-Group': listAt(user, 'as-groups').filter((it) => typeof it === 'string'),
    }),
  };
}

async function directly(
  cluster: Mapping,
  user: Mapping,
  options: RequestOptions,
): Promise<RequestOptions> {
  if (user.exec) await new ExecAuth().applyAuthentication({ name: '', exec: user.exec }, options);
  const { headers, cert, key } = options;
  const username = stringAt(user, 'username');
  const auth = username && `${username}:${stringAt(user, 'password') ?? ''}`;
  if (stringAt(cluster, 'server')?.startsWith('http:'))
    return { headers, auth, agent: new http.Agent({ keepAlive: true }) };

  const agent = new https.Agent({
    keepAlive: true,
    servername: stringAt(cluster, 'tls-server-name'),
    rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
    secureContext: createSecureContext({
      ca: pemAt(cluster, 'certificate-authority'),
      cert: cert ?? pemAt(user, 'client-certificate'),
      key: key ?? pemAt(user, 'client-key'),
    }),
  });
  return { headers, auth, agent };
}

async function withWholeClient(
  cluster: Mapping,
  user: Mapping,
  options: RequestOptions,
): Promise<RequestOptions> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  const name = 'only';
  const config = new KubeConfig();
  config.loadFromString(
    JSON.stringify({
      'current-context': name,
      contexts: [{ name, context: { cluster: name, user: name } }],
      clusters: [{ name, cluster }],
      users: [{ name, user }],
    }),
  );
  await config.applyToHTTPSOptions(options);
  // The client's agent would make a TLS handshake for every request.
  Object.assign(options.agent ?? {}, { keepAlive: true });
  return options;
}

/** A kubeconfig holds a certificate or key either in `<field>-data`, or in the file at `<field>`. */
function pemAt(entry: Mapping, field: string): Buffer | undefined {
  const [data, file] = [stringAt(entry, `${field}-data`), stringAt(entry, field)];
  if (data) return Buffer.from(data, 'base64');
  return file ? readFileSync(file) : undefined;
}
