import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as httpsRequest, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Change } from '#cluster';
import { ApiError, equal, objectId, type KindInfo, type KubeObject } from '#kube';
import type { Activity, ApiCall, Credentials, OpenWatch, ServerHooks } from '#kube-http';
import type { RealCluster } from '#real-cluster';
import { isChatter, isWrite } from '../traffic.js';
import { callOf } from './call.js';

const INJECTED = {
  apiVersion: 'v1',
  kind: 'Status',
  status: 'Failure',
  code: 500,
  reason: 'InternalError',
  message: 'a fault that Relist injected',
};

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- an object or a Status
function parsed(body: Buffer): any {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

/** Stands between a program and a real kube-apiserver, to see its calls and to fail those that a reproduction fails. */
export class ObservingProxy {
  hooks: ServerHooks = {};
  readonly #activity = { requests: 0, inFlight: 0, lastRequestAtMs: 0, lastWatchEventAtMs: 0, pendingWatchEvents: 0 };
  readonly #watches = new Set<OpenWatch>();
  readonly #agent: Agent;
  readonly #server: Server;

  constructor(
    private readonly real: RealCluster,
    private readonly credentials: Credentials,
    private readonly kinds: KindInfo[],
  ) {
    this.#agent = new Agent({ ca: real.caPem, keepAlive: true });
    this.#server = createServer(
      { cert: credentials.certPem, key: credentials.keyPem, keepAliveTimeout: 0 },
      (request, response) => {
        this.#handle(request, response).catch(() => response.destroy());
      },
    );
  }

  async listen(): Promise<number> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return (this.#server.address() as AddressInfo).port;
  }

  activity(): Activity {
    return { ...this.#activity, watches: [...this.#watches] };
  }

  close(): void {
    this.#server.close().closeAllConnections();
    this.#agent.destroy();
  }

  async #handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.headers.authorization !== `Bearer ${this.credentials.token}`) return void response.writeHead(401).end();
    const call = callOf(request, this.kinds);
    this.#activity.requests++;
    this.#activity.inFlight++;
    try {
      const body = await buffer(request);
      if (call?.verb === 'watch') await this.#watch(call, request, response);
      else await this.#exchange(call && { ...call, body: parsed(body) }, request, body, response);
    } finally {
      this.#activity.inFlight--;
      if (!call || !isChatter(call.kind)) this.#activity.lastRequestAtMs = performance.now();
    }
  }

  /** Asks for JSON in place of protobuf, which every client also reads. */
  async #forward({ method, url, headers }: IncomingMessage, body?: Buffer): Promise<IncomingMessage> {
    const accept = (headers.accept ?? '')
      .split(',')
      .filter((type) => type && !type.includes('vnd.kubernetes.protobuf'));
    const outgoing = httpsRequest(this.real.url, {
      agent: this.#agent,
      method,
      path: url,
      headers: {
        accept: accept.join() || 'application/json',
        authorization: `Bearer ${this.real.token}`,
        'user-agent': headers['user-agent'] ?? '',
        'content-type': headers['content-type'] ?? 'application/json',
        'content-length': body?.length ?? 0,
      },
    });
    outgoing.on('error', () => {}).end(body);
    return ((await once(outgoing, 'response')) as [IncomingMessage])[0];
  }

  async #watch(call: ApiCall, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const answer = await this.#forward(request);
    this.hooks.onCall?.(call, { code: answer.statusCode!, changes: [] });
    if (response.destroyed) return void answer.destroy();
    this.#watches.add(call);
    response.writeHead(answer.statusCode!, { 'content-type': answer.headers['content-type'] }).flushHeaders();
    response.on('close', () => this.#watches.delete(call) && answer.destroy());
    answer.on('error', () => response.destroy()).pipe(response);
    if (!isChatter(call.kind)) answer.on('data', () => (this.#activity.lastWatchEventAtMs = performance.now()));
  }

  async #exchange(
    call: ApiCall | undefined,
    request: IncomingMessage,
    body: Buffer,
    response: ServerResponse,
  ): Promise<void> {
    const fault = call && (await this.hooks.intercept?.(call));
    const isChange = call && isWrite(call) && fault?.when !== 'before';
    const objectPath = request
      .url!.split('?')[0]!
      .slice(0, call?.subresource ? -call.subresource.length - 1 : undefined);
    const before = isChange && call.name ? await this.#read(objectPath) : undefined;
    const answer = fault?.when === 'before' ? undefined : await this.#forward(request, body);
    const bytes = answer ? await buffer(answer) : Buffer.alloc(0);
    const code = fault ? INJECTED.code : answer!.statusCode!;
    if (call) {
      const result = isChange ? parsed(bytes) : undefined;
      const succeeded = isChange && answer!.statusCode! < 300 && call.verb !== 'deletecollection';
      const after = succeeded ? (call.name ? await this.#read(objectPath) : (result as KubeObject)) : before;
      const error =
        code >= 400 ? new ApiError(code, result?.reason ?? '', result?.message ?? '', result?.details) : undefined;
      const changes: Change[] = equal(before, after)
        ? []
        : [{ kind: call.kind, id: objectId((after ?? before)!), before, after, resourceVersion: 0 }];
      this.hooks.onCall?.(call, { code, error, injected: fault?.when, object: after, changes });
    }
    response.writeHead(code, { 'content-type': (!fault && answer!.headers['content-type']) || 'application/json' });
    response.end(fault ? JSON.stringify(INJECTED) : bytes);
  }

  async #read(path: string): Promise<KubeObject | undefined> {
    const { status, body } = await this.real.request('GET', path);
    return status === 200 ? (body as KubeObject) : undefined;
  }
}
