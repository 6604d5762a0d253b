import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { InputError } from '#limits';
import { readCredential, type KubeConfig } from './kubeconfig.js';

export interface Credential {
  token?: string;
  cert?: string;
  key?: string;
}

const PLUGIN_TIMEOUT_MS = 120_000;
const RENEW_AHEAD_MS = 30_000;

export function pemOf(data: string | null | undefined, path: string | null | undefined): string | undefined {
  return data ? Buffer.from(data, 'base64').toString() : path ? readCredential(path) : undefined;
}

/** Reads files anew each time, and runs a credential plugin again when its answer expires, since both rotate. */
export class Credentials {
  private issued?: Promise<Credential & { expiresMs: number }>;

  constructor(private readonly config: KubeConfig) {}

  async current(): Promise<Credential> {
    const { user } = this.config;
    const provided = user['auth-provider']?.config?.['id-token'];
    const fixed = {
      token: user.tokenFile ? readCredential(user.tokenFile).trim() : user.token || (provided as string | undefined),
      cert: pemOf(user['client-certificate-data'], user['client-certificate']),
      key: pemOf(user['client-key-data'], user['client-key']),
    };
    if (!user.exec || fixed.token) return fixed;
    const issued = await this.issued?.catch(() => undefined);
    if (issued && issued.expiresMs - RENEW_AHEAD_MS > Date.now()) return issued;
    return (this.issued = this.runPlugin());
  }

  /** After the server refused them. */
  forget(): void {
    this.issued = undefined;
  }

  private async runPlugin(): Promise<Credential & { expiresMs: number }> {
    const { apiVersion, command, args, env, provideClusterInfo } = this.config.user.exec!;
    const spec = { interactive: false, cluster: provideClusterInfo ? this.config.cluster : undefined };
    const variables = {
      ...process.env,
      ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
    };
    try {
      const { stdout } = await promisify(execFile)(command, args ?? [], { env: variables, timeout: PLUGIN_TIMEOUT_MS });
      const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = JSON.parse(stdout).status;
      return { token, cert, key, expiresMs: Date.parse(expirationTimestamp) || Infinity };
    } catch (error) {
      const { code, stderr } = error as { code?: string | number; stderr?: string };
      const cause =
        code === 'ENOENT' ? 'it is not installed' : stderr?.trim().slice(-500) || 'it gave no ExecCredential';
      throw new InputError(`The kubeconfig's credential plugin ${command} failed: ${cause}`);
    }
  }
}
