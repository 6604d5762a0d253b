import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { User } from '@kubernetes/client-node';
import { InputError } from '#limits';
import { readCredential, type Connection } from './kubeconfig.js';

export interface Issued {
  fields: Partial<User>;
  expiresMs: number;
}

interface Plugin {
  apiVersion: string;
  command: string;
  args?: string[];
  env?: { name: string; value: string }[];
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
}

const UNATTENDED_TIMEOUT_MS = 120_000;

const base64 = (pem: string): string => Buffer.from(pem).toString('base64');

/** The library would run a plugin with no terminal and no `KUBERNETES_EXEC_INFO`, so one that prompts would hang. */
export async function runPlugin(connection: Connection): Promise<Issued> {
  const plugin = connection.user.exec as Plugin;
  const failed = (cause: string): InputError =>
    new InputError(`The kubeconfig's credential plugin ${plugin.command} failed: ${cause}`);
  const interactive = plugin.interactiveMode !== 'Never' && process.stdin.isTTY === true;
  if (plugin.interactiveMode === 'Always' && !interactive) throw failed('it must ask, and there is no terminal.');
  const spec = { interactive, cluster: plugin.provideClusterInfo ? clusterInfo(connection) : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec }),
  };
  try {
    const command = plugin.command.includes('/')
      ? resolve(dirname(connection.userFile!), plugin.command)
      : plugin.command;
    const child = spawn(command, plugin.args ?? [], {
      env,
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      timeout: interactive ? undefined : UNATTENDED_TIMEOUT_MS,
    });
    const [output, [code, signal]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    if (code !== 0) throw failed(`it ended with ${signal ?? `exit code ${code}`}.`);
    const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = JSON.parse(output).status;
    const certificate = cert && {
      certData: base64(cert),
      keyData: base64(key),
      certFile: undefined,
      keyFile: undefined,
    };
    return { fields: { token, ...certificate }, expiresMs: Date.parse(expirationTimestamp) || Infinity };
  } catch (error) {
    if (error instanceof InputError) throw error;
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw failed(isMissing ? `it is not installed. ${plugin.installHint ?? ''}`.trim() : 'it gave no ExecCredential.');
  }
}

function clusterInfo({ cluster }: Connection): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify,
    'certificate-authority-data': cluster.caData ?? (cluster.caFile && base64(readCredential(cluster.caFile))),
    'proxy-url': cluster.proxyUrl,
  };
}
