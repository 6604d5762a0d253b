import { createHash, timingSafeEqual } from 'node:crypto';
import type { Request, RequestHandler } from 'express';
import { isLoopback, type ServerConfig } from '../config.js';
import { Problem, sendProblem } from './problem.js';

const OPEN_PATHS = new Set(['/healthz', '/readyz']);

const SECURITY_HEADERS = {
  'Content-Security-Policy':
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
};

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
function checkToken(request: Request, { token }: ServerConfig): Problem | undefined {
  if (!token) return undefined;
  const [, scheme = '', value = ''] = /^(\w+) +(.*)$/.exec(request.headers.authorization ?? '') ?? [];
  const password = (): string =>
    Buffer.from(value, 'base64')
      .toString()
      .replace(/^[^:]*:/, '');
  const given = /^basic$/i.test(scheme) ? password() : /^bearer$/i.test(scheme) ? value : '';
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  if (timingSafeEqual(digest(given), digest(token))) return undefined;
  return new Problem(401, 'Send RELIST_TOKEN as "Authorization: Bearer TOKEN", or as the password in a browser.');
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
    sendProblem(response, problem);
  };
}
