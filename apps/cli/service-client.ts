import { once } from 'node:events';
import { type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { json } from 'node:stream/consumers';
import { printable } from '#events';
import { InputError } from '#limits';

/** The service answered, and would answer the same again. */
export class Refused extends InputError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** The service may answer if asked again. */
export class Unavailable extends InputError {}

export interface ServiceRequest {
  /** Without one, the request is a GET. */
  body?: string | AsyncIterable<string | Uint8Array>;
  headers?: Record<string, string>;
  /** How long the connection may be silent. */
  patienceMs: number;
}

/** Undefined unless it is HTTP or HTTPS, and free of credentials, which would show in messages and in `ps`. */
export function serviceUrlOf(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

/** Gives the JSON of a Relist service's answer. A failure to read the body is thrown as it is. */
export async function callService<T>(url: string, { body, headers, patienceMs }: ServiceRequest): Promise<T> {
  const narrowToken = body === undefined ? 'RELIST_READ_TOKEN' : 'RELIST_APPEND_TOKEN';
  const token = process.env[narrowToken] || process.env.RELIST_TOKEN;
  const request = (url.startsWith('https:') ? httpsRequest : httpRequest)(url, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { ...headers, ...(token && { authorization: `Bearer ${token.trim()}` }) },
    timeout: patienceMs,
  });
  request.on('timeout', () => request.destroy(new Error(`no answer within ${patienceMs / 1000} s`)));
  request.on('error', () => {});
  const answered = once(request, 'response').catch((error: NodeJS.ErrnoException) => {
    throw new Unavailable(`Cannot reach ${url}: ${error.message || error.code}.`);
  });
  const send = async (pieces: AsyncIterable<string | Uint8Array>): Promise<unknown[]> => {
    for await (const piece of pieces) {
      if (request.destroyed) break;
      await new Promise((resolve) => request.write(piece, resolve));
    }
    request.end();
    return answered;
  };
  try {
    if (typeof body !== 'object') request.end(body);
    // The service may answer before the body has been sent, as when it refuses it.
    const [response] = await (typeof body === 'object' ? Promise.race([answered, send(body)]) : answered);
    return await answerOf<T>(url, response as IncomingMessage, narrowToken);
  } finally {
    request.destroy();
  }
}

async function answerOf<T>(url: string, response: IncomingMessage, narrowToken: string): Promise<T> {
  const { statusCode: status = 0, statusMessage } = response;
  const answer = (await json(response).catch(() => undefined)) as (T & { detail?: string }) | undefined;
  if (status < 300 && answer) return answer;
  if (status < 300 && !response.complete) throw new Unavailable(`The answer of ${url} was cut short.`);
  const detail = status < 300 ? 'That is no Relist service.' : (answer?.detail ?? `${statusMessage}.`);
  const advice = status === 401 ? ` Set RELIST_TOKEN or ${narrowToken}.` : '';
  const message = printable(`${url} answered ${status}: ${detail}${advice}`);
  throw status >= 500 || status === 429 || status === 408 ? new Unavailable(message) : new Refused(message, status);
}
