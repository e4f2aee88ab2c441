import { split } from 'shlex';
import { runProgram } from '../support/program.ts';
import { type Mapping, mappingAt, stringAt } from '../yaml/value.ts';
import { execPluginLogin } from './exec-plugin.ts';
import { parseJsonObject } from './http.ts';
import { type ContextConfig, type Login, loginError } from './login.ts';

/** The `auth-provider` of a user, which is what came before credential plugins. */
export async function authProviderLogin(config: ContextConfig, provider: Mapping): Promise<Login> {
  const name = stringAt(provider, 'name') ?? '';
  const settings = mappingAt(provider, 'config') ?? {};
  const exec = mappingAt(settings, 'exec');
  if (exec) return execPluginLogin(config, exec);
  if (name === 'oidc') return oidcLogin(config, settings);
  if (name === 'gcp' || name === 'azure') return cloudLogin(config, name, settings);
  throw loginError(
    config,
    'auth-provider-unknown',
    `there is no auth-provider "${name}".`,
    'Use a credential plugin (exec) in the kubeconfig instead.',
  );
}

/**
 * The token is not refreshed here. A refresh token may work only once, so its successor would have
 * to be written into the user's kubeconfig.
 */
function oidcLogin(config: ContextConfig, settings: Mapping): Login {
  const token = stringAt(settings, 'id-token');
  const claims = parseJsonObject(Buffer.from(token?.split('.')[1] ?? '', 'base64url').toString());
  const expiresAt = typeof claims?.exp === 'number' ? claims.exp * 1000 : Infinity;
  if (token && expiresAt > Date.now()) return { token, expiresAt };
  throw loginError(
    config,
    'token-expired',
    token
      ? `its OIDC id-token expired at ${new Date(expiresAt).toISOString()}.`
      : 'it has no OIDC id-token.',
    settings['refresh-token']
      ? `Have kubectl refresh it, then run this again: kubectl --context ${config.name} version`
      : 'Log in to your identity provider again, to put a new id-token in the kubeconfig.',
  );
}

/** The saved token while it lasts, and then the one that `cmd-path` prints. */
async function cloudLogin(config: ContextConfig, name: string, settings: Mapping): Promise<Login> {
  const text = (field: string): string => stringAt(settings, field) ?? '';
  const expiresAt = Date.parse(text('expiry')) || Number(settings['expires-on']) * 1000 || Infinity;
  if (text('access-token') && expiresAt > Date.now())
    return { token: text('access-token'), expiresAt };

  const fail = (reason: string): Error =>
    loginError(
      config,
      'token-expired',
      `the token of its auth-provider "${name}" has expired${reason}`.trimEnd(),
      `Change the kubeconfig to use ${name === 'gcp' ? 'gke-gcloud-auth-plugin' : 'kubelogin'}.`,
    );
  if (!text('cmd-path')) throw fail('.');
  const { stdout, stderr } = await runProgram(text('cmd-path'), split(text('cmd-args')), {
    env: config.variables,
  });
  const output = parseJsonObject(stdout.toString());
  // The keys are paths such as {.credential.access_token}.
  const printed = (key: string): string =>
    stringAt(output, ...(text(key).match(/[^{}.]+/g) ?? [])) ?? '';
  const token = printed('token-key');
  if (!token) throw fail(`, and ${text('cmd-path')} gave no new one.\n${stderr}`);
  return { token, expiresAt: Date.parse(printed('expiry-key')) || undefined };
}
