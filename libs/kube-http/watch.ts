import type { Change } from '#cluster';
import { ApiError, type JsonMap } from '#kube';
import { flag, type ApiRequest } from './api-request.js';
import type { ServerContext } from './context.js';
import type { Outlet, Responder } from './exchange.js';
import type { OpenWatch } from './hooks.js';
import { JSON_TYPE, PROTOBUF_TYPE } from './media.js';
import { encodeWatchEvent } from './protobuf-encoder.js';
import { inServedOrder } from './read.js';
import { requestedVersion, selectedState, selectionOf, wholeNumber, type Selection } from './selection.js';
import { invalidOption, statusOf } from './status.js';
import { viewOf, wantsProtobuf, type View } from './view.js';
import { LEASE, type Watcher, type WatchHub, type WatchPosition } from './watch-hub.js';

const DEFAULT_TIMEOUT_SECONDS = 3600;
const MAX_TIMEOUT_SECONDS = 86_400;
// A client that stops reading is cut off, as by the real server, and resumes or lists again.
const MAX_BACKLOG_BYTES = 64 * 2 ** 20;

interface Encoding {
  contentType: string;
  encode(type: string, object: JsonMap): string | Buffer;
}

const JSON_LINES: Encoding = {
  contentType: JSON_TYPE,
  encode: (type, object) => `${JSON.stringify({ type, object })}\n`,
};
const PROTOBUF_FRAMES: Encoding = { contentType: `${PROTOBUF_TYPE};stream=watch`, encode: encodeWatchEvent };

/** Throws for a bad request. Once the stream is open, an error is its last event. */
export function watch(context: ServerContext, request: ApiRequest, view: View, responder: Responder): void {
  const { cluster, watches } = context;
  const { query, call } = request;
  const selection = selectionOf(cluster, request);
  const version = requestedVersion(cluster, query);
  const timeoutSeconds = Math.min(wholeNumber(query, 'timeoutSeconds') || DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS);
  checkWatchOptions(query);
  const startsWithState = query.has('sendInitialEvents') ? flag(query, 'sendInitialEvents') : !version;
  if (context.hasLaggingCache && query.has('sendInitialEvents') && watches.undelivered(call.kind).length > 0) {
    // Such a stream must start from the present. As with a server that has them off, the client lists instead.
    throw invalidOption('ListOptions', 'sendInitialEvents', 'Forbidden', 'the WatchList feature gate is off');
  }
  const state = startsWithState ? selectedState(context, request, selection) : undefined;
  const from = state?.resourceVersion ?? (version || cluster.resourceVersion);
  const encoding = encodingOf(context, request);
  const headers = { 'content-type': encoding.contentType, 'cache-control': 'no-cache, private' };
  const outlet = responder.openStream({ code: 200, headers });
  const stream = new Stream({ request, from }, watches, outlet, selection, view, encoding);
  outlet.onTimeout(timeoutSeconds * 1000, () => stream.end());
  try {
    if (state) for (const item of inServedOrder(context, call, state.items)) stream.send('ADDED', view.object(item));
    else for (const change of watches.since(call.kind, from)) stream.deliver(change);
    if (flag(query, 'sendInitialEvents')) stream.bookmark({ 'k8s.io/initial-events-end': 'true' });
    stream.limitBacklog();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    stream.fail(error);
  }
}

/** Goes on with a watch that another server opened, and that has had every event delivered so far. */
export function resumeWatch(context: ServerContext, position: WatchPosition, outlet: Outlet): void {
  const { cluster, watches, nowMs } = context;
  const { request } = position;
  const view = viewOf(cluster, request, nowMs);
  new Stream(position, watches, outlet, selectionOf(cluster, request), view, encodingOf(context, request));
}

function encodingOf(context: ServerContext, request: ApiRequest): Encoding {
  return wantsProtobuf(context, request) ? PROTOBUF_FRAMES : JSON_LINES;
}

function checkWatchOptions(query: URLSearchParams): void {
  const refuse = (detail: string): ApiError =>
    invalidOption('ListOptions', 'resourceVersionMatch', 'Forbidden', detail);
  const match = query.get('resourceVersionMatch');
  if (query.has('sendInitialEvents')) {
    if (match !== 'NotOlderThan')
      throw refuse('sendInitialEvents requires setting resourceVersionMatch to NotOlderThan');
  } else if (match) throw refuse('resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided');
}

/** One open watch. */
class Stream implements Watcher {
  readonly description: OpenWatch;
  unsent = 0;
  private maxBacklogBytes = Infinity;

  constructor(
    readonly position: WatchPosition,
    private readonly hub: WatchHub,
    readonly outlet: Outlet,
    private readonly selection: Selection,
    private readonly view: View,
    private readonly encoding: Encoding,
  ) {
    const { kind, type, namespace, labelSelector, fieldSelector } = position.request.call;
    this.description = { kind, type, namespace, labelSelector, fieldSelector };
    outlet.onClose(() => this.leave());
    hub.watchers.add(this);
  }

  /** An object that comes to match a selector is added, and one that stops matching is deleted. */
  deliver({ before, after, resourceVersion }: Change): void {
    const { selection, view } = this;
    if (resourceVersion <= this.position.from) return;
    const matched = before !== undefined && selection.matches(before);
    if (after && selection.matches(after)) this.send(matched ? 'MODIFIED' : 'ADDED', view.object(after));
    else if (matched) this.send('DELETED', view.object(before, String(resourceVersion)));
  }

  bookmark(annotations?: JsonMap): void {
    const { request, from } = this.position;
    if (!flag(request.query, 'allowWatchBookmarks')) return;
    const resourceVersion = String(Math.max(from, this.hub.deliveredVersion(this.description.kind)));
    this.send('BOOKMARK', this.view.empty({ resourceVersion, annotations }));
  }

  send(type: string, object: JsonMap): void {
    if (!this.hub.watchers.has(this)) return;
    if (this.outlet.backlogBytes > this.maxBacklogBytes) {
      this.leave();
      this.outlet.cutOff();
      return;
    }
    if (type !== 'BOOKMARK' && this.description.kind !== LEASE) this.hub.lastEventAtMs = performance.now();
    this.unsent++;
    this.outlet.write(this.encoding.encode(type, object), () => {
      if (--this.unsent === 0) this.hub.checkFlushed();
    });
  }

  /** Called after the initial events, which may be of any size. */
  limitBacklog(): void {
    this.maxBacklogBytes = this.outlet.backlogBytes + MAX_BACKLOG_BYTES;
  }

  fail(error: ApiError): void {
    this.send('ERROR', statusOf(error));
    this.leave();
    this.outlet.end();
  }

  end(): void {
    this.bookmark();
    this.leave();
    this.outlet.end();
  }

  private leave(): void {
    this.hub.watchers.delete(this);
    this.hub.checkFlushed();
  }
}
