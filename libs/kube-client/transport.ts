import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest, type RequestOptions } from 'node:https';
import { KubeConfig, type Cluster, type User } from '@kubernetes/client-node';
import { InputError } from '#limits';
import { proxyFor } from './proxy.js';

/** The agent and the headers for a request to this server. Files are read anew each time, since they rotate. */
export async function requestOptions(cluster: Cluster, user: User): Promise<RequestOptions> {
  const config = new KubeConfig();
  const proxyUrl = cluster.proxyUrl || proxyFor(cluster.server, process.env);
  // The library takes plain HTTP, as from `kubectl proxy`, only with this set.
  const skipTLSVerify = cluster.skipTLSVerify || cluster.server.startsWith('http:');
  config.loadFromClusterAndUser({ ...cluster, proxyUrl, skipTLSVerify }, user);
  // Go trusts an intermediate authority by itself. OpenSSL has to be told.
  const options = { allowPartialTrustChain: true } as RequestOptions;
  try {
    await config.applyToHTTPSOptions(options);
  } catch (error) {
    throw new InputError(`The kubeconfig's credentials cannot be used: ${(error as Error).message}.`);
  }
  return options;
}

/** Resolves once the answer begins. `options.timeout` is for any silence, then or later. */
export function send(
  url: string,
  options: RequestOptions & { timeout: number },
  body?: string,
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = (url.startsWith('https') ? secureRequest : plainRequest)(url, options, resolve);
    request.on('timeout', () => request.destroy(new Error(`no answer for ${options.timeout / 1000} s`)));
    request.on('error', reject).end(body);
  });
}
