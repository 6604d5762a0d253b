import { writeFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { isSeq, parseDocument } from 'yaml';
import { InputError } from '#limits';
import { readCredential, type Connection } from './kubeconfig.js';
import type { Issued } from './plugin.js';
import { requestOptions, send } from './transport.js';

type Fields = Record<string, string | undefined>;

const TIMEOUT_MS = 60_000;
const RENEW_AHEAD_MS = 10_000;

/** The library's own refresh sends no client secret, trusts no private authority, and forgets a rotated refresh token. */
export async function oidcToken(connection: Connection): Promise<Issued> {
  const settings = (connection.user.authProvider.config ?? {}) as Fields;
  if (settings['refresh-token'] && expiryMsOf(settings['id-token']) - RENEW_AHEAD_MS < Date.now()) {
    const tokens = await refresh(settings);
    Object.assign(settings, tokens);
    save(connection, tokens);
  }
  return { fields: { token: settings['id-token'] }, expiresMs: expiryMsOf(settings['id-token']) };
}

function expiryMsOf(token = ''): number {
  const claims = Buffer.from(token.split('.')[1] ?? '', 'base64url').toString();
  return Number(/"exp": ?(\d+)/.exec(claims)?.[1] ?? 0) * 1000;
}

async function refresh(settings: Fields): Promise<Fields> {
  const issuer = settings['idp-issuer-url'] ?? '';
  const { 'client-id': id = '', 'client-secret': secret, 'refresh-token': token = '' } = settings;
  const form = new URLSearchParams({ grant_type: 'refresh_token', refresh_token: token, client_id: id });
  try {
    const { token_endpoint } = await ask(settings, `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
    const auth = secret ? `${encodeURIComponent(id)}:${encodeURIComponent(secret)}` : undefined;
    const answer = await ask(settings, token_endpoint ?? '', { form, auth });
    if (!answer.id_token) throw new Error(answer.error ?? 'it gave no id_token');
    return { 'id-token': answer.id_token, 'refresh-token': answer.refresh_token ?? token };
  } catch (error) {
    throw new InputError(`Cannot refresh the OIDC token at ${issuer}: ${(error as Error).message}. Log in again.`);
  }
}

async function ask(settings: Fields, url: string, post?: { form: URLSearchParams; auth?: string }): Promise<Fields> {
  const authority = {
    caFile: settings['idp-certificate-authority'],
    caData: settings['idp-certificate-authority-data'],
  };
  const options = await requestOptions(
    { name: 'issuer', server: url, skipTLSVerify: false, ...authority },
    { name: '' },
  );
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  const request = post ? { ...options, method: 'POST', auth: post.auth, headers } : options;
  return (await json(await send(url, { ...request, timeout: TIMEOUT_MS }, post?.form.toString()))) as Fields;
}

/** As kubectl does, since the provider may have revoked the refresh token that the file holds. */
function save({ userFile, user }: Connection, tokens: Fields): void {
  try {
    const document = parseDocument(readCredential(userFile!));
    const users = document.get('users');
    const index = isSeq(users) ? users.items.findIndex((_, at) => users.getIn([at, 'name']) === user.name) : -1;
    for (const [key, token] of Object.entries(tokens)) {
      document.setIn(['users', index, 'user', 'auth-provider', 'config', key], token);
    }
    writeFileSync(userFile!, document.toString({ lineWidth: 0 }));
  } catch {
    console.error(`warning: the refreshed OIDC tokens could not be saved in ${userFile}.`);
  }
}
