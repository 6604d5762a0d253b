import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AddressInfo, ListenOptions, Socket } from 'node:net';
import type { Change, Cluster } from '#cluster';
import { ApiError, groupKind, kubeconfigText } from '#kube';
import { InputError } from '#limits';
import { Catalog, type ExtraKind } from './catalog.js';
import { followChanges, type ServerContext } from './context.js';
import { createCredentials, type Credentials } from './credentials.js';
import type { Activity, ServerHooks } from './hooks.js';
import { requestOf, SocketResponder } from './node-exchange.js';
import { Pages } from './pages.js';
import { refuse, routeOf, serveRoute } from './router.js';
import { expired } from './status.js';
import { LEASE, WatchHub } from './watch-hub.js';

export interface ServeOptions {
  /** On 127.0.0.1. A free one unless given. */
  port?: number;
  /** A Unix socket to listen on as well, with the same TLS and token. */
  socketPath?: string;
  credentials?: Credentials;
  kinds?: readonly ExtraKind[];
  /** How many changes are kept for watches that resume. */
  watchHistory?: number;
  bookmarkIntervalMs?: number;
  /** The clock behind the ages in tables. */
  nowMs?: () => number;
  hooks?: ServerHooks;
}

/** Serves a cluster as a Kubernetes API, and listens to its `onChange` until closed. */
export async function serveCluster(cluster: Cluster, options: ServeOptions = {}): Promise<ClusterServer> {
  const server = new ClusterServer(cluster, options);
  try {
    await server.listen({ host: '127.0.0.1', port: options.port ?? 0 });
    if (options.socketPath) await server.listen({ path: options.socketPath });
  } catch (error) {
    await server.close();
    const { code } = error as NodeJS.ErrnoException;
    if (!options.port || (code !== 'EADDRINUSE' && code !== 'EACCES')) throw error;
    throw new InputError(
      `Port ${options.port} is ${code === 'EACCES' ? 'reserved' : 'in use'}. Choose another, or name none.`,
    );
  }
  return server;
}

export class ClusterServer {
  port = 0;
  private readonly credentials: Credentials;
  private readonly context: ServerContext;
  private readonly stopFollowing: () => void;
  private readonly bookmarkTimer: NodeJS.Timeout;
  private readonly listeners: Server[] = [];
  private readonly sockets = new Set<Socket>();
  private readonly traffic = { requests: 0, inFlight: 0, lastRequestAtMs: 0 };

  constructor(cluster: Cluster, options: ServeOptions) {
    const { hooks = {}, nowMs = Date.now, watchHistory = 10_000, bookmarkIntervalMs = 60_000 } = options;
    const watches = new WatchHub(cluster, watchHistory);
    this.credentials = options.credentials ?? createCredentials();
    const catalog = new Catalog(cluster, options.kinds);
    this.context = { cluster, catalog, token: this.token, hooks, nowMs, watches, pages: new Pages() };
    this.bookmarkTimer = setInterval(
      () => watches.watchers.forEach((watcher) => watcher.bookmark()),
      bookmarkIntervalMs,
    );
    this.stopFollowing = followChanges(this.context, (change) => this.hooks.watchDelayMs?.(change.kind, change) ?? 0);
  }

  get url(): string {
    return `https://127.0.0.1:${this.port}`;
  }

  get token(): string {
    return this.credentials.token;
  }

  get caPem(): string {
    return this.credentials.caPem;
  }

  get kubeconfig(): string {
    return this.kubeconfigFor(this.url);
  }

  get hooks(): ServerHooks {
    return this.context.hooks;
  }

  set hooks(hooks: ServerHooks) {
    this.context.hooks = hooks;
  }

  /** For a client that reaches the server through a bridge on another loopback address. */
  kubeconfigFor(url: string): string {
    return kubeconfigText({ ...this.credentials, url });
  }

  activity(): Activity {
    const { lastEventAtMs, pending, watchers } = this.context.watches;
    const watches = [...watchers].map(({ description }) => description);
    return { ...this.traffic, lastWatchEventAtMs: lastEventAtMs, pendingWatchEvents: pending, watches };
  }

  /** Holds changes that have been made already, oldest first. A List that allows it (`resourceVersion=0`) lacks them. */
  lagBehind(changes: readonly Change[]): void {
    const { watches } = this.context;
    watches.release();
    watches.compact();
    watches.rewind(changes);
    this.context.hasLaggingCache = true;
  }

  /** Delivers held and delayed events now. */
  releaseWatchEvents(kind?: string): void {
    this.context.watches.release(kind);
  }

  /** Settles once every event, other than those held, has been written to its socket. */
  flushed(): Promise<void> {
    return this.context.watches.flushed();
  }

  /** Clients resume where they were, or with `expire` get a 410 and list again. */
  closeWatches({ expire = false } = {}): void {
    const { watches } = this.context;
    if (expire) watches.compact();
    for (const watcher of watches.watchers) {
      if (expire) watcher.fail(expired('too old resource version'));
      else watcher.end();
    }
  }

  async listen(address: ListenOptions): Promise<void> {
    const { certPem: cert, keyPem: key } = this.credentials;
    // Idle connections stay open: closing one races with a client that is about to write to it.
    const listener = createServer(
      { cert, key, keepAliveTimeout: 0 },
      (request, response) => void this.handle(request, response),
    );
    listener.on('connection', (socket: Socket) => {
      this.sockets.add(socket.on('close', () => this.sockets.delete(socket)));
    });
    await once(listener.listen(address), 'listening');
    this.listeners.push(listener);
    this.port ||= (listener.address() as AddressInfo).port;
  }

  async close(): Promise<void> {
    clearInterval(this.bookmarkTimer);
    this.stopFollowing();
    this.releaseWatchEvents();
    this.closeWatches();
    const closed = this.listeners.splice(0).map((listener) => once(listener.close(), 'close'));
    for (const socket of this.sockets) socket.destroy();
    await Promise.all(closed);
  }

  private async handle(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const request = requestOf(message);
    const responder = new SocketResponder(response);
    const route = routeOf(this.context, request);
    const isLease = route.target && groupKind(route.target.resource) === LEASE;
    const { traffic } = this;
    traffic.requests++;
    traffic.inFlight++;
    try {
      if (!this.isAuthorized(message)) throw new ApiError(401, 'Unauthorized', 'Unauthorized');
      await serveRoute(this.context, route, request, responder);
    } catch (thrown) {
      refuse(responder, thrown);
    } finally {
      traffic.inFlight--;
      if (!isLease) traffic.lastRequestAtMs = performance.now();
    }
  }

  private isAuthorized({ headers }: IncomingMessage): boolean {
    const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
    return timingSafeEqual(digest(/^bearer (.*)$/i.exec(headers.authorization ?? '')?.[1] ?? ''), digest(this.token));
  }
}
