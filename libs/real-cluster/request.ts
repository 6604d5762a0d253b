import { request, type Agent } from 'node:https';
import type { IncomingHttpHeaders } from 'node:http';

const TIMEOUT_MS = 60_000;

export interface RequestOptions {
  /** `application/json` unless given; for PATCH, `application/merge-patch+json`. */
  contentType?: string;
  headers?: Record<string, string>;
  /** The administrator's unless given. */
  token?: string;
}

export interface ApiResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** Parsed if it is JSON, and otherwise text. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- whatever the server answers
  body: any;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function send(
  agent: Agent,
  method: string,
  url: string,
  body: unknown,
  options: RequestOptions,
): Promise<ApiResponse> {
  const payload = body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const headers = {
    authorization: `Bearer ${options.token}`,
    'content-type': options.contentType ?? (method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'),
    // Node would send a DELETE's body without saying that there is one.
    ...(payload !== undefined && { 'content-length': Buffer.byteLength(payload) }),
    ...options.headers,
  };
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { agent, method, headers, timeout: TIMEOUT_MS }, (response) => {
      let text = '';
      response.setEncoding('utf8').on('error', reject);
      response.on('data', (chunk: string) => (text += chunk));
      response.on('end', () =>
        resolve({ status: response.statusCode ?? 0, headers: response.headers, body: parsed(text) }),
      );
    });
    outgoing.on('timeout', () => outgoing.destroy(new Error(`${method} ${url} got no answer in ${TIMEOUT_MS} ms.`)));
    outgoing.on('error', reject).end(payload);
  });
}
