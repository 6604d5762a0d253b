import type { IncomingHttpHeaders } from 'node:http';
import type { Change, Cluster } from '#cluster';
import { Catalog, type ExtraKind } from './catalog.js';
import { followChanges, type ServerContext } from './context.js';
import type { Outlet, Responder, ResponseHead } from './exchange.js';
import type { OpenWatch, ServerHooks } from './hooks.js';
import { Pages } from './pages.js';
import { refuse, routeOf, serveRoute } from './router.js';
import { expired } from './status.js';
import { WatchHub, type WatchPosition } from './watch-hub.js';
import { resumeWatch } from './watch.js';

export interface DirectRequest {
  /** Chosen by the client, and repeated in each part of the response. */
  id: number;
  method: string;
  /** The path and the query. */
  url: string;
  /** By lower-case name. */
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** A whole response, or for a watch its head, one event or its end. */
export interface ResponsePart {
  id: number;
  head?: ResponseHead;
  body: Buffer | string;
  isLast: boolean;
}

export interface DirectOptions {
  nowMs(): number;
  deliver(part: ResponsePart): void;
  /** What a TokenReview accepts. Requests need none. */
  token: string;
  kinds?: readonly ExtraKind[];
  /** Nothing is delayed here. Events are held with `hold`. */
  hooks?: Omit<ServerHooks, 'watchDelayMs'>;
}

/** All that a server knows beyond its cluster. It never changes, and any number of servers can go on from it. */
export interface DirectState {
  readonly catalog: Catalog;
  readonly pages: Pages;
  readonly hub: WatchHub;
  readonly heldKinds: readonly string[];
  readonly watches: readonly (WatchPosition & { id: number })[];
}

const WATCH_HISTORY = 10_000;

/**
 * The Kubernetes API for a client in this process. It has no socket and no timer: a watch never times out and gets no
 * periodic bookmark, and what it answers depends only on the cluster and the requests.
 */
export class DirectServer {
  private readonly context: ServerContext;
  private readonly heldKinds: Set<string>;
  private readonly responders = new Map<number, DirectResponder>();
  private readonly stopFollowing: () => void;

  /** With `saved`, the cluster must be as it was then: the same one, or a fork. */
  constructor(
    cluster: Cluster,
    private readonly options: DirectOptions,
    saved?: DirectState,
  ) {
    this.heldKinds = new Set(saved?.heldKinds);
    this.context = {
      cluster,
      token: options.token,
      nowMs: options.nowMs,
      hooks: options.hooks ?? {},
      catalog: saved?.catalog.copyFor(cluster) ?? new Catalog(cluster, options.kinds),
      pages: saved?.pages.copy() ?? new Pages(),
      watches: saved?.hub.copyFor(cluster) ?? new WatchHub(cluster, WATCH_HISTORY),
      hasLaggingCache: true,
      answersInProtobuf: true,
    };
    this.stopFollowing = followChanges(this.context, ({ kind }) => (this.heldKinds.has(kind) ? Infinity : 0));
    for (const { id, request, from } of saved?.watches ?? []) {
      // A cluster that was rebuilt without its Events has used fewer versions.
      resumeWatch(this.context, { request, from: Math.min(from, cluster.resourceVersion) }, this.responderFor(id));
    }
  }

  get openWatches(): OpenWatch[] {
    return [...this.context.watches.watchers].map(({ description }) => description);
  }

  /** Settles once the response, or a watch's start, has been delivered. */
  async request({ id, method, url, headers, body }: DirectRequest): Promise<void> {
    const request = { method, url, headers, readBody: () => body };
    const responder = this.responderFor(id);
    try {
      await serveRoute(this.context, routeOf(this.context, request), request, responder);
    } catch (thrown) {
      refuse(responder, thrown);
    }
  }

  /** The client wants no more of a response. */
  cancel(id: number): void {
    this.responders.get(id)?.close();
  }

  /** Keeps back the kind's events from now on. A List that allows it (`resourceVersion=0`) lags with them. */
  hold(kind: string): void {
    this.heldKinds.add(kind);
  }

  /** Holds changes that the cluster made before this server started, oldest first, as if it had not seen them yet. */
  lagBehind(changes: readonly Change[]): void {
    this.context.watches.rewind(changes);
    for (const { kind } of changes) this.hold(kind);
  }

  /** Tells the watches of changes that were made behind the cluster's back. */
  announce(changes: readonly Change[]): void {
    const { cluster, watches } = this.context;
    for (const change of changes) watches.publish({ ...change, resourceVersion: cluster.resourceVersion + 1 }, 0);
  }

  /** The changes that are being held, oldest first within a kind. */
  held(kind?: string): Change[] {
    return this.context.watches.undelivered(kind);
  }

  /** Delivers held events, of one kind or all, and stops holding. */
  release(kind?: string): void {
    if (kind === undefined) this.heldKinds.clear();
    else this.heldKinds.delete(kind);
    this.context.watches.release(kind);
  }

  /** Delivers the oldest held event of a kind, and goes on holding. */
  releaseNext(kind: string): void {
    this.context.watches.releaseNext(kind);
  }

  /** Ends the watches, of one kind or all, with a 410. Their clients list again, and never see what was held. */
  expireWatches(kind?: string): void {
    for (const watcher of this.context.watches.watchers) {
      if (kind === undefined || watcher.description.kind === kind) watcher.fail(expired('too old resource version'));
    }
    this.release(kind);
  }

  save(): DirectState {
    const { cluster, catalog, pages, watches } = this.context;
    const ids = new Map<Outlet, number>([...this.responders].map(([id, responder]) => [responder, id]));
    return {
      catalog: catalog.copyFor(cluster),
      pages: pages.copy(),
      hub: watches.copyFor(cluster),
      heldKinds: [...this.heldKinds],
      watches: [...watches.watchers].map(({ position, outlet }) => ({ ...position, id: ids.get(outlet) ?? 0 })),
    };
  }

  /** Stops listening to the cluster, and delivers nothing more. */
  close(): void {
    this.stopFollowing();
    for (const responder of this.responders.values()) responder.close();
  }

  private responderFor(id: number): DirectResponder {
    const responder = new DirectResponder(id, this.options.deliver);
    responder.onClose(() => this.responders.delete(id));
    this.responders.set(id, responder);
    return responder;
  }
}

class DirectResponder implements Responder, Outlet {
  readonly backlogBytes = 0;
  hasClientLeft = false;
  private readonly closeListeners: (() => void)[] = [];

  constructor(
    private readonly id: number,
    private readonly deliver: (part: ResponsePart) => void,
  ) {}

  respond(head: ResponseHead, body: Buffer): void {
    this.send({ head, body, isLast: true });
  }

  openStream(head: ResponseHead): Outlet {
    this.send({ head, body: '', isLast: false });
    return this;
  }

  write(content: string | Buffer, onSent: () => void): void {
    this.send({ body: content, isLast: false });
    onSent();
  }

  end(): void {
    this.send({ body: '', isLast: true });
  }

  cutOff(): void {
    this.end();
  }

  onClose(listener: () => void): void {
    this.closeListeners.push(listener);
  }

  onTimeout(): void {}

  close(): void {
    this.hasClientLeft = true;
    for (const listener of this.closeListeners.splice(0)) listener();
  }

  private send(part: Omit<ResponsePart, 'id'>): void {
    if (this.hasClientLeft) return;
    this.deliver({ id: this.id, ...part });
    if (part.isLast) this.close();
  }
}
