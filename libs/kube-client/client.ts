import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '#limits';
import { Credentials } from './credentials.js';
import type { Connection } from './kubeconfig.js';
import { send } from './transport.js';

export class RequestFailure extends Error {
  /** `code` is the HTTP status, or 0 if none came. */
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

const ANSWER_TIMEOUT_MS = 60_000;
// Bookmarks come about once a minute, so a watch that is silent for longer has lost its connection.
const WATCH_SILENCE_MS = 180_000;
const MAX_RETRIES = 10;
const MAX_RETRY_SECONDS = 300;

/** A Kubernetes client that can only read: it sends nothing but GET. */
export class ReadOnlyClient {
  readonly server: string;
  private readonly credentials: Credentials;

  constructor(
    connection: Connection,
    readonly signal: AbortSignal,
  ) {
    this.server = connection.cluster.server.replace(/\/+$/, '');
    if (!/^https?:\/\//.test(this.server) || !URL.canParse(this.server)) {
      throw new InputError(`The kubeconfig's server, "${this.server}", is not an http or https URL.`);
    }
    this.credentials = new Credentials(connection);
  }

  async get<T>(path: string): Promise<T> {
    const body = await text(await this.open(path, ANSWER_TIMEOUT_MS));
    try {
      return JSON.parse(body) as T;
    } catch {
      throw new RequestFailure(0, `${path} did not answer with JSON, so this may not be a Kubernetes API server`);
    }
  }

  /** Resolves once the server has accepted the watch. */
  async watch<T>(path: string): Promise<AsyncIterable<T>> {
    return jsonLines<T>(await this.open(path, WATCH_SILENCE_MS));
  }

  private async request(path: string, timeout: number): Promise<IncomingMessage> {
    const options = await this.credentials.options();
    const headers = { ...options.headers, accept: 'application/json', 'user-agent': 'relist-record' };
    return send(this.server + path, { ...options, headers, timeout, signal: this.signal }).catch(
      (error: NodeJS.ErrnoException) => Promise.reject(new RequestFailure(0, error.message || `${error.code}`)),
    );
  }

  private async open(path: string, timeoutMs: number): Promise<IncomingMessage> {
    let response = await this.request(path, timeoutMs);
    for (let retries = 0; retries < MAX_RETRIES; retries++) {
      const seconds = retrySecondsOf(response);
      if (seconds === undefined) break;
      response.destroy();
      // Once stopped, the next request fails at once.
      await sleep(seconds * 1000, undefined, { signal: this.signal }).catch(() => {});
      response = await this.request(path, timeoutMs);
    }
    if (response.statusCode === 200) return response;
    if (response.statusCode === 401) this.credentials.forget();
    const message = /"message": ?("(?:[^"\\]|\\.)*")/.exec(await text(response))?.[1];
    throw new RequestFailure(
      response.statusCode!,
      message ? JSON.parse(message) : `${response.statusCode} ${response.statusMessage}`,
    );
  }
}

/** How long a server that is busy, rather than refusing, asks its client to wait. */
function retrySecondsOf({ statusCode = 0, headers }: IncomingMessage): number | undefined {
  if (statusCode !== 429 && statusCode < 500) return undefined;
  const asked = Number(headers['retry-after']);
  if (asked >= 0) return Math.min(asked, MAX_RETRY_SECONDS);
  return statusCode === 429 ? 1 : undefined;
}

async function* jsonLines<T>(response: IncomingMessage): AsyncIterable<T> {
  let pending = '';
  for await (const chunk of response.setEncoding('utf8')) {
    const lines = (chunk as string).split('\n');
    lines[0] = pending + lines[0];
    pending = lines.pop()!;
    for (const line of lines) if (line.trim() !== '') yield parseLine<T>(line);
  }
}

function parseLine<T>(line: string): T {
  try {
    return JSON.parse(line) as T;
  } catch {
    // The parser's own message quotes the line, which may hold a Secret.
    throw new RequestFailure(0, 'the watch sent a line that is not JSON');
  }
}
