import type { RequestOptions } from 'node:https';
import type { User } from '@kubernetes/client-node';
import { readCredential, type Connection } from './kubeconfig.js';
import { oidcToken } from './oidc.js';
import { runPlugin, type Issued } from './plugin.js';
import { requestOptions } from './transport.js';

const RENEW_AHEAD_MS = 30_000;

/** Keeps what a plugin or an identity provider issued until it expires, so that nobody is asked twice. */
export class Credentials {
  private issued?: Issued;
  private issuing?: Promise<Issued>;

  constructor(private readonly connection: Connection) {}

  async options(): Promise<RequestOptions> {
    const { cluster, user, impersonateGroups } = this.connection;
    const options = await requestOptions(cluster, await this.currentUser());
    if (user.impersonateUser) options.headers = { ...options.headers, 'Impersonate-Group': impersonateGroups ?? [] };
    return options;
  }

  /** After the server refused them. */
  forget(): void {
    this.issued = undefined;
  }

  private async currentUser(): Promise<User> {
    const { user, tokenFile } = this.connection;
    const token = tokenFile ? readCredential(tokenFile).trim() : user.token;
    const plain = { ...user, exec: undefined, authProvider: undefined };
    if (token) return { ...plain, token };
    if (!user.exec && user.authProvider?.name !== 'oidc') return user;
    return { ...plain, ...(await this.issue()).fields };
  }

  private async issue(): Promise<Issued> {
    if (this.issued && this.issued.expiresMs - RENEW_AHEAD_MS > Date.now()) return this.issued;
    const { connection } = this;
    this.issuing ??= connection.user.exec ? runPlugin(connection) : oidcToken(connection);
    try {
      return (this.issued = await this.issuing);
    } finally {
      this.issuing = undefined;
    }
  }
}
