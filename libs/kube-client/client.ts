import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { InputError } from '#limits';
import { Credentials, pemOf } from './credentials.js';
import type { KubeConfig } from './kubeconfig.js';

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

/** A Kubernetes client that can only read: it sends nothing but GET. */
export class ReadOnlyClient {
  readonly server: string;
  private readonly credentials: Credentials;
  private readonly ca?: string;

  constructor(
    private readonly config: KubeConfig,
    readonly signal: AbortSignal,
  ) {
    const { cluster } = config;
    this.server = cluster.server.replace(/\/+$/, '');
    if (!/^https?:\/\//.test(this.server) || !URL.canParse(this.server)) {
      throw new InputError(`The kubeconfig's server, "${this.server}", is not an http or https URL.`);
    }
    if (cluster['proxy-url']) {
      throw new InputError(
        "The kubeconfig's proxy-url is not supported. Run kubectl proxy, and give a kubeconfig that points at it.",
      );
    }
    this.ca = pemOf(cluster['certificate-authority-data'], cluster['certificate-authority']);
    this.credentials = new Credentials(config);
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

  private async open(path: string, timeoutMs: number): Promise<IncomingMessage> {
    const { cluster, user } = this.config;
    const { token, cert, key } = await this.credentials.current();
    const headers = {
      accept: 'application/json',
      'user-agent': 'relist-record',
      ...(token && { authorization: `Bearer ${token}` }),
      ...(user.as && { 'impersonate-user': user.as, 'impersonate-group': user['as-groups'] ?? [] }),
    };
    const tls = {
      ca: this.ca,
      cert,
      key,
      servername: cluster['tls-server-name'] ?? undefined,
      rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const send = this.server.startsWith('https') ? secureRequest : plainRequest;
      const request = send(
        this.server + path,
        { ...tls, headers, agent: false, signal: this.signal, timeout: timeoutMs },
        resolve,
      );
      request.on('timeout', () => request.destroy(new Error(`no answer for ${timeoutMs / 1000} s`)));
      request
        .on('error', (error: NodeJS.ErrnoException) => reject(new RequestFailure(0, error.message || `${error.code}`)))
        .end();
    });
    if (response.statusCode === 200) return response;
    if (response.statusCode === 401) this.credentials.forget();
    const message = /"message": ?("(?:[^"\\]|\\.)*")/.exec(await text(response))?.[1];
    throw new RequestFailure(
      response.statusCode!,
      message ? JSON.parse(message) : `${response.statusCode} ${response.statusMessage}`,
    );
  }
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
