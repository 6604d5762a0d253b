import { isMap, type JsonMap } from '#kube';
import type { Draft } from '../record.js';
import { listOf, mapOf, textOf } from './format.js';
import { apiVersionOf, type Target } from './request-path.js';

/** One finished request to kube-apiserver, whichever cloud logged it. */
export interface ApiCall {
  verb: string;
  target?: Target;
  uri: string;
  time?: string;
  id?: string;
  user?: string;
  userAgent?: string;
  status: JsonMap;
  request: unknown;
  response: unknown;
}

const NOT_THE_OBJECT = new Set<unknown>(['Status', 'Table', 'PartialObjectMetadata', 'DeleteOptions']);
const FINALIZERS = '/metadata/finalizers';

/** The object in a body, completed from the request's target. */
export function storedObject(body: unknown, target: Target): Partial<Draft> | undefined {
  if (!isMap(body) || NOT_THE_OBJECT.has(body.kind) || !isMap(body.metadata)) return undefined;
  const name = textOf(body.metadata.name) ?? (Array.isArray(body.items) ? undefined : target.name);
  const kind = textOf(body.kind);
  if (!name || (!kind && !target.plural)) return undefined;
  const namespace = textOf(body.metadata.namespace) ?? (target.plural === 'namespaces' ? undefined : target.namespace);
  const apiVersion = textOf(body.apiVersion) ?? apiVersionOf(target);
  return { form: 'object', apiVersion, kind, namespace, name, body };
}

/** The best that a successful write shows of its result: the response, or else the request. */
export function bodyOfWrite(call: ApiCall, target: Target, draft: Draft): Partial<Draft> | undefined {
  const [request, response] = [mapOf(call.request), mapOf(call.response)];
  if (target.subresource === 'eviction') return undefined;
  if (target.subresource === 'scale') return scalePatch(call);
  if (target.subresource === 'binding') {
    const nodeName = textOf(mapOf(request.target).name);
    return nodeName ? { form: 'patch', body: { spec: { nodeName } } } : undefined;
  }
  const stored = storedObject(response, target);
  if (stored || draft.operation === 'delete') return stored;
  if (response.kind === 'PartialObjectMetadata' && isMap(response.metadata)) {
    return { form: 'metadata', body: { metadata: response.metadata } };
  }
  if (call.verb === 'create' || call.verb === 'update' || draft.operation === 'create') {
    const sent = storedObject(request, target);
    return sent && { ...sent, form: 'request' };
  }
  if (typeof call.request !== 'object' || call.request === null) return undefined;
  return { form: 'patch', body: call.request, ...finalizersAfter(call.request) };
}

function scalePatch({ verb, request, response }: ApiCall): Partial<Draft> | undefined {
  const scale = mapOf(response).kind === 'Scale' ? mapOf(response) : undefined;
  if (!scale && Array.isArray(request)) return { form: 'patch', body: request };
  // A Scale leaves out a count of zero.
  const replicas =
    mapOf((scale ?? mapOf(request)).spec).replicas ?? (scale || (request && verb === 'update') ? 0 : null);
  if (typeof replicas !== 'number') return undefined;
  const { uid, resourceVersion } = mapOf(scale?.metadata);
  return { form: 'patch', body: { spec: { replicas } }, uid: textOf(uid), resourceVersion: textOf(resourceVersion) };
}

function finalizersAfter(patch: object): Pick<Draft, 'finalizers' | 'editsFinalizers'> {
  if (Array.isArray(patch)) {
    const step = patch.map(mapOf).findLast(({ op, path }) => op !== 'test' && textOf(path)?.startsWith(FINALIZERS));
    if (!step) return {};
    return step.path === FINALIZERS ? { finalizers: listOf(step.value).length > 0 } : { editsFinalizers: true };
  }
  const { finalizers, '$deleteFromPrimitiveList/finalizers': removed } = mapOf((patch as JsonMap).metadata);
  if (finalizers !== undefined) return { finalizers: listOf(finalizers).length > 0 };
  return removed ? { editsFinalizers: true } : {};
}
