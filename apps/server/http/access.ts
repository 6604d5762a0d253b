import { createHash, timingSafeEqual } from 'node:crypto';
import type { Request, RequestHandler } from 'express';
import { InputError } from '#limits';
import { isLoopback, type ServerConfig } from '../config.js';
import { Problem, sendProblem } from './problem.js';

const OPEN_PATHS = new Set(['/healthz', '/readyz']);
/** A POST to one of these is an upload or an append. */
export const UPLOAD_PATHS = /^\/api\/v1\/logs(\/[^/?]+\/events)?\/?(\?|$)/i;

const SECURITY_HEADERS = {
  'Content-Security-Policy':
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
};

/** For a browser whose prompt was cancelled. It stands alone, since the pages' own files need the token too. */
const TOKEN_PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Token needed · Relist</title>
<body style="max-width: 34rem; margin: 15vh auto; padding: 0 1rem; font: 1rem/1.55 system-ui, sans-serif">
<h1>Relist needs its token</h1>
<p>Give the value of <code>RELIST_TOKEN</code> as the password, with any user name. Whoever runs this server has it.</p>
<p><a href="">Try again</a></p>
`;

function parseUrl(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

/** Stops DNS rebinding. With a token there is nothing to gain by it, so any name will do unless some are listed. */
function checkHost(request: Request, { token, allowedHosts }: ServerConfig): Problem | undefined {
  if (token && allowedHosts.length === 0) return undefined;
  const name = parseUrl(`http://${request.headers.host ?? ''}`)?.hostname ?? '';
  if (isLoopback(name) || allowedHosts.includes(name)) return undefined;
  return new Problem(403, `The Host ${JSON.stringify(name)} is not this server's. Add it to RELIST_ALLOWED_HOSTS.`);
}

/** Another site may link to a page here, and do nothing else. */
function checkOrigin({ headers, method }: Request, { allowedHosts }: ServerConfig): Problem | undefined {
  const refusal = (): Problem => new Problem(403, 'A page from another Origin may not call this server.');
  if (headers.origin === undefined) {
    const foreign = headers['sec-fetch-site'] === 'cross-site' || headers['sec-fetch-site'] === 'same-site';
    return foreign && !(method === 'GET' && headers['sec-fetch-mode'] === 'navigate') ? refusal() : undefined;
  }
  const origin = parseUrl(headers.origin);
  if (!origin) return refusal();
  const same = origin.host === parseUrl(`${origin.protocol}//${headers.host}`)?.host;
  // A proxy may rewrite Host, and then the browser's Origin is the public name.
  return same || (origin.port === '' && allowedHosts.includes(origin.hostname)) ? undefined : refusal();
}

/** Browsers cannot send a bearer token when they open a page, so the token is also taken as a Basic password. */
function tokenOf({ headers }: Request): string {
  const [, scheme = '', value = ''] = /^(\w+) +(.*)$/.exec(headers.authorization ?? '') ?? [];
  if (/^bearer$/i.test(scheme)) return value;
  if (!/^basic$/i.test(scheme)) return '';
  const userAndPassword = Buffer.from(value, 'base64').toString();
  return userAndPassword.slice(userAndPassword.indexOf(':') + 1);
}

function isSameToken(given: string, token: string | undefined): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return token !== undefined && timingSafeEqual(digest(given), digest(token));
}

function checkToken(request: Request, { token, appendToken, readToken }: ServerConfig): Problem | undefined {
  const given = tokenOf(request);
  if (!token || isSameToken(given, token)) return undefined;
  const mayAppend = isSameToken(given, appendToken);
  const mayRead = isSameToken(given, readToken);
  if (mayAppend && request.method === 'POST' && UPLOAD_PATHS.test(request.path)) return undefined;
  if (mayRead && ['GET', 'HEAD'].includes(request.method)) return undefined;
  if (mayAppend) return new Problem(403, 'RELIST_APPEND_TOKEN may only upload and append.');
  if (mayRead) return new Problem(403, 'RELIST_READ_TOKEN may only read.');
  return new Problem(401, 'Send RELIST_TOKEN as "Authorization: Bearer TOKEN", or as the password in a browser.');
}

/** Refuses a narrow token that would narrow nothing. */
export function checkTokenSettings({ token, appendToken, readToken }: ServerConfig): void {
  for (const [variable, narrow] of Object.entries({ RELIST_APPEND_TOKEN: appendToken, RELIST_READ_TOKEN: readToken })) {
    if (narrow && !token) throw new InputError(`${variable} needs RELIST_TOKEN too, or anyone could do anything.`);
    if (narrow && narrow === token) throw new InputError(`${variable} must differ from RELIST_TOKEN.`);
  }
}

function checkUrl({ url }: Request): Problem | undefined {
  return url.includes('%00') ? new Problem(400, 'The URL holds a NUL character.') : undefined;
}

export function accessRules(config: ServerConfig): RequestHandler {
  return (request, response, next) => {
    response.set(SECURITY_HEADERS);
    const problem = OPEN_PATHS.has(request.path)
      ? undefined
      : (checkHost(request, config) ??
        checkOrigin(request, config) ??
        checkToken(request, config) ??
        checkUrl(request));
    if (!problem) return next();
    if (problem.status === 401) response.set('WWW-Authenticate', ['Bearer realm="Relist"', 'Basic realm="Relist"']);
    if (problem.status === 401 && request.accepts(['json', 'html']) === 'html') response.status(401).send(TOKEN_PAGE);
    else sendProblem(response, problem);
  };
}
