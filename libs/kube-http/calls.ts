import type { Change } from '#cluster';
import type { ApiError, JsonMap } from '#kube';
import type { ApiRequest } from './api-request.js';
import type { Answer, ServerContext } from './context.js';
import { deleteCollection, deleteOne, evict } from './delete.js';
import type { Responder } from './exchange.js';
import type { Fault } from './hooks.js';
import { PROTOBUF_TYPE, send } from './media.js';
import { encodeProtobuf } from './protobuf-encoder.js';
import { get, list } from './read.js';
import { scale } from './scale.js';
import { asApiError, internalError } from './status.js';
import { viewOf, wantsProtobuf, type View } from './view.js';
import { watch } from './watch.js';
import { apply, create, patch, update } from './write.js';

type Handler = (context: ServerContext, request: ApiRequest, view: View) => Answer;

const BY_VERB = { get, list, create, update, patch, apply, delete: deleteOne, deletecollection: deleteCollection };
const BY_SUBRESOURCE: Record<string, Handler> = { scale, eviction: evict };

/** Runs one call between its hooks, and answers it or throws. */
export async function serveCall(context: ServerContext, request: ApiRequest, responder: Responder): Promise<void> {
  const { call } = request;
  if (call.verb === 'watch' && asksForWebSocket(request)) return declineWebSocket(responder);
  const fault = await context.hooks.intercept?.(call);
  // A watch has no effect to fail after, and is of no use to a client that left while it was held.
  if (call.verb === 'watch' && responder.hasClientLeft) return;
  const injected = fault && (call.verb === 'watch' ? 'before' : fault.when);
  const changes: Change[] = [];
  let answer: Answer | undefined;
  let error: ApiError | undefined;
  context.callChanges = changes;
  try {
    if (injected !== 'before') answer = perform(context, request, responder);
  } catch (thrown) {
    error = asApiError(thrown);
  }
  context.callChanges = undefined;
  if (fault) error = errorOf(fault);
  context.hooks.onCall?.(call, {
    code: error?.code ?? answer?.code ?? 200,
    error,
    injected,
    object: answer?.object,
    changes,
  });
  if (error) throw error;
  if (!answer) return;
  const encoded = wantsProtobuf(context, request) && encodeProtobuf(answer.body as JsonMap);
  send(responder, encoded ? { ...answer, body: encoded, contentType: PROTOBUF_TYPE } : answer);
}

function asksForWebSocket({ http }: ApiRequest): boolean {
  return http.headers.upgrade?.toLowerCase() === 'websocket';
}

/** fabric8's Java client takes a finished 200 as the sign to watch over plain HTTP. It hangs on a stream. */
function declineWebSocket(responder: Responder): void {
  responder.respond({ code: 200, headers: { 'content-length': '0' } }, Buffer.alloc(0));
}

function perform(context: ServerContext, request: ApiRequest, responder: Responder): Answer | undefined {
  const { verb, subresource = '' } = request.call;
  const view = viewOf(context.cluster, request, context.nowMs);
  if (verb !== 'watch') return (BY_SUBRESOURCE[subresource] ?? BY_VERB[verb])(context, request, view);
  watch(context, request, view, responder);
  return undefined;
}

function errorOf({ error }: Fault): ApiError {
  return error ?? internalError('a fault that Relist injected');
}
