import { readRequest, targetOf, type Target } from './api-request.js';
import { serveCall } from './calls.js';
import type { ServerContext } from './context.js';
import { discovery } from './discovery.js';
import type { HttpRequest, Responder } from './exchange.js';
import { send } from './media.js';
import { openApi } from './openapi.js';
import { answerReview, reviewResources } from './reviews.js';
import { asApiError, methodNotAllowed, notServed, statusOf } from './status.js';

export interface Route {
  path: string;
  query: URLSearchParams;
  /** Nothing for a path that names no resource. */
  target?: Target;
}

export function routeOf({ catalog }: ServerContext, { url }: HttpRequest): Route {
  const [, path = '', search] = /^([^?]*?)\/?(?:\?(.*))?$/s.exec(url) ?? [];
  return { path, query: new URLSearchParams(search), target: targetOf(catalog, path) };
}

/** Answers a request, or throws what to refuse it with. */
export async function serveRoute(
  context: ServerContext,
  { path, query, target }: Route,
  request: HttpRequest,
  responder: Responder,
): Promise<void> {
  if (!target) return describe(context, path, request, responder);
  const apiRequest = await readRequest(request, query, target);
  if (!reviewResources.includes(target.resource)) return serveCall(context, apiRequest, responder);
  send(responder, { code: 201, body: answerReview(target.resource, apiRequest.call.body, context.token) });
}

export function refuse(responder: Responder, thrown: unknown): void {
  const error = asApiError(thrown);
  send(responder, { code: error.code, body: statusOf(error) });
}

function describe({ catalog, hooks }: ServerContext, path: string, request: HttpRequest, responder: Responder): void {
  const reply = discovery(catalog, path, request) ?? openApi(catalog, path, request);
  if (!reply) {
    if (path.startsWith('/api')) hooks.onUnserved?.(request.method, path);
    throw notServed();
  }
  if (request.method !== 'GET' && request.method !== 'HEAD') throw methodNotAllowed();
  send(responder, reply);
}
