import type { ServerResponse } from 'node:http';
import type { Change } from '#cluster';
import { ApiError, type JsonMap } from '#kube';
import { flag, type ApiRequest } from './api-request.js';
import type { ServerContext } from './context.js';
import type { OpenWatch } from './hooks.js';
import { JSON_TYPE } from './media.js';
import { inServedOrder } from './read.js';
import { requestedVersion, selectionOf, wholeNumber, type Selection } from './selection.js';
import { invalidOption, statusOf } from './status.js';
import type { View } from './view.js';
import { LEASE, type Watcher, type WatchHub } from './watch-hub.js';

const DEFAULT_TIMEOUT_SECONDS = 3600;
const MAX_TIMEOUT_SECONDS = 86_400;
// A client that stops reading is cut off, as by the real server, and resumes or lists again.
const MAX_BACKLOG_BYTES = 64 * 2 ** 20;

/** Throws for a bad request. Once the stream is open, an error is its last event. */
export function watch(context: ServerContext, request: ApiRequest, view: View, response: ServerResponse): void {
  const { cluster, watches } = context;
  const { query, call } = request;
  const selection = selectionOf(cluster, request);
  const version = requestedVersion(cluster, query);
  const timeoutSeconds = Math.min(wholeNumber(query, 'timeoutSeconds') || DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS);
  checkWatchOptions(query);
  const startsWithState = query.has('sendInitialEvents') ? flag(query, 'sendInitialEvents') : !version;
  const { kind, type, namespace, labelSelector, fieldSelector } = call;
  const from = startsWithState || !version ? cluster.resourceVersion : version;
  const description = { kind, type, namespace, labelSelector, fieldSelector };
  const stream = new Stream(description, watches, response, {
    selection,
    view,
    from,
    bookmarks: flag(query, 'allowWatchBookmarks'),
  });
  const timer = setTimeout(() => stream.end(), timeoutSeconds * 1000);
  response.on('close', () => clearTimeout(timer));
  try {
    if (startsWithState)
      for (const item of inServedOrder(context, call, selection.items())) stream.send('ADDED', view.object(item));
    else for (const change of watches.since(kind, from)) stream.deliver(change);
    if (flag(query, 'sendInitialEvents')) stream.bookmark({ 'k8s.io/initial-events-end': 'true' });
    stream.limitBacklog();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    stream.fail(error);
  }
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
  unsent = 0;
  private maxBacklogBytes = Infinity;

  constructor(
    readonly description: OpenWatch,
    private readonly hub: WatchHub,
    private readonly response: ServerResponse,
    private readonly options: { selection: Selection; view: View; from: number; bookmarks: boolean },
  ) {
    response.writeHead(200, { 'content-type': JSON_TYPE, 'cache-control': 'no-cache, private' }).flushHeaders();
    response.on('close', () => this.leave());
    hub.watchers.add(this);
  }

  /** An object that comes to match a selector is added, and one that stops matching is deleted. */
  deliver({ before, after, resourceVersion }: Change): void {
    const { selection, view, from } = this.options;
    if (resourceVersion <= from) return;
    const matched = before !== undefined && selection.matches(before);
    if (after && selection.matches(after)) this.send(matched ? 'MODIFIED' : 'ADDED', view.object(after));
    else if (matched) this.send('DELETED', view.object(before, String(resourceVersion)));
  }

  bookmark(annotations?: JsonMap): void {
    const { view, from, bookmarks } = this.options;
    const resourceVersion = String(Math.max(from, this.hub.deliveredVersion(this.description.kind)));
    if (bookmarks) this.send('BOOKMARK', view.empty({ resourceVersion, annotations }));
  }

  send(type: string, object: JsonMap): void {
    if (!this.hub.watchers.has(this)) return;
    if (this.response.writableLength > this.maxBacklogBytes) {
      this.leave();
      this.response.destroy();
      return;
    }
    if (type !== 'BOOKMARK' && this.description.kind !== LEASE) this.hub.lastEventAtMs = performance.now();
    this.unsent++;
    this.response.write(`${JSON.stringify({ type, object })}\n`, () => {
      if (--this.unsent === 0) this.hub.checkFlushed();
    });
  }

  /** Called after the initial events, which may be of any size. */
  limitBacklog(): void {
    this.maxBacklogBytes = this.response.writableLength + MAX_BACKLOG_BYTES;
  }

  fail(error: ApiError): void {
    this.send('ERROR', statusOf(error));
    this.leave();
    this.response.end();
  }

  end(): void {
    this.bookmark();
    this.leave();
    this.response.end();
  }

  private leave(): void {
    this.hub.watchers.delete(this);
    this.hub.checkFlushed();
  }
}
