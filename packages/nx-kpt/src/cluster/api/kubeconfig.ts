import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { KubeConfig } from '@kubernetes/client-node';
import { Problem, messageOf } from '../../support/problem.ts';
import { didYouMean } from '../../support/words.ts';

export interface Context {
  readonly name: string;
  /** Contexts with the same server are one cluster. */
  readonly server: string;
  /** Where objects that name no namespace go. */
  readonly namespace: string;
  /** The agent and headers for a request. It may run the user's credential plugin. */
  credentials(): Promise<RequestOptions>;
}

/** Finds a context by its name, or else the current one. */
export type FindContext = (name: string | undefined) => Context;

/**
 * Reads the files that kubectl would, where the first to define a name wins. The client's own
 * loader is avoided: the last file wins there, and with no file it dials localhost.
 */
export async function loadKubeconfig(): Promise<FindContext> {
  const listed = process.env.KUBECONFIG || join(homedir(), '.kube', 'config');
  const files = listed.split(delimiter).filter((file) => existsSync(file));
  if (files.length === 0) {
    throw new Problem(`there is no kubeconfig at ${listed}.`, {
      remedy: 'Set KUBECONFIG to the kubeconfig of the cluster.',
    });
  }
  const { KubeConfig } = await import('@kubernetes/client-node');
  const parts = files.map((file) => read(new KubeConfig(), file));
  const contexts = parts.flatMap((part) => part.contexts);
  const users = parts.flatMap((part) => part.users);
  const clusters = parts
    .flatMap((part) => part.clusters)
    // The client takes plain HTTP, as kubectl proxy serves it, only along with this setting.
    .map((cluster) => ({
      ...cluster,
      skipTLSVerify: cluster.skipTLSVerify || cluster.server.startsWith('http:'),
    }));

  return (name = parts.find((part) => part.currentContext)?.currentContext) => {
    const config = new KubeConfig();
    config.loadFromOptions({ clusters, users, contexts, currentContext: name ?? '' });
    const server = config.getCurrentCluster()?.server;
    if (!name || server === undefined) {
      const names = contexts.map((context) => context.name);
      const reason = name ? `no usable context "${name}"` : 'no current context';
      throw new Problem(`the kubeconfig (${listed}) has ${reason}.`, {
        remedy: `${didYouMean(name ?? '', names)}Its contexts are: ${names.join(', ') || 'none'}. Choose one with --context.`,
      });
    }
    const namespace = config.getContextObject(name)?.namespace ?? 'default';
    return { name, server, namespace, credentials: () => credentialsOf(config) };
  };
}

function read(config: KubeConfig, file: string): KubeConfig {
  try {
    config.loadFromFile(file, { onInvalidEntry: 'filter' });
    return config;
  } catch (error) {
    // Only the first line: the parser goes on to quote the file, which holds credentials.
    throw new Problem(`this is not a kubeconfig: ${messageOf(error).split('\n')[0] ?? ''}`, {
      at: { file },
      remedy: 'Correct it, or set KUBECONFIG to another file.',
    });
  }
}

async function credentialsOf(config: KubeConfig): Promise<RequestOptions> {
  const options: RequestOptions = {};
  try {
    await config.applyToHTTPSOptions(options);
  } catch (error) {
    throw new Problem(
      `could not get credentials for the context "${config.currentContext}": ${messageOf(error).trim()}`,
      { remedy: 'Log in to the cluster again, and check that kubectl can reach it.' },
    );
  }
  // The client's agent would make a TLS handshake for every request.
  Object.assign(options.agent ?? {}, { keepAlive: true });
  return options;
}
