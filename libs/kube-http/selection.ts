import { checkFieldSelector, type Cluster } from '#cluster';
import { ApiError, badRequest, fieldMatcher, labelMatcher, objectId, type KubeObject } from '#kube';
import type { ApiRequest } from './api-request.js';
import type { ServerContext } from './context.js';
import { storedTypeOf } from './resource.js';

/** The objects that a list, a watch or a deletecollection is about. */
export interface Selection {
  items(): readonly KubeObject[];
  matches(object: KubeObject): boolean;
}

export function selectionOf(cluster: Cluster, { resource, call }: ApiRequest): Selection {
  const { namespace, name, labelSelector: labels, fieldSelector = '' } = call;
  const fields = resource.conversion?.fieldSelector(fieldSelector) ?? fieldSelector;
  const info = cluster.kindOf(storedTypeOf(resource));
  if (info) checkFieldSelector(info, fields);
  const [hasLabels, hasFields] = [labelMatcher(labels), fieldMatcher(fields)];
  const matches = (object: KubeObject): boolean =>
    (namespace === undefined || object.metadata.namespace === namespace) &&
    (name === undefined || object.metadata.name === name) &&
    hasLabels(object.metadata.labels) &&
    hasFields(object);
  return { matches, items: () => cluster.list(storedTypeOf(resource), { namespace, labels }).filter(matches) };
}

/** What a List or a watch starts with. A request for any version may get a state that the cluster has left behind. */
export function selectedState(
  { cluster, watches, hasLaggingCache }: ServerContext,
  { call, query }: ApiRequest,
  selection: Selection,
): { items: readonly KubeObject[]; resourceVersion: number } {
  const unseen = hasLaggingCache && query.get('resourceVersion') === '0' ? watches.undelivered(call.kind) : [];
  if (unseen.length === 0) return { items: selection.items(), resourceVersion: cluster.resourceVersion };
  const byId = new Map(selection.items().map((object) => [objectId(object), object]));
  for (const { id, before } of unseen.toReversed()) {
    if (before && selection.matches(before)) byId.set(id, before);
    else byId.delete(id);
  }
  const items = [...byId].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, object]) => object);
  return { items, resourceVersion: watches.deliveredVersion(call.kind) };
}

/** Nothing if the parameter is absent or empty. */
export function wholeNumber(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (!text) return undefined;
  if (!/^\d+$/.test(text)) throw badRequest(`invalid ${name}: ${JSON.stringify(text)} is not a whole number`);
  return Number(text);
}

/** The version that a request asks for, which must be one that the cluster has reached. */
export function requestedVersion(cluster: Cluster, query: URLSearchParams): number | undefined {
  const version = wholeNumber(query, 'resourceVersion');
  if (version === undefined || version <= cluster.resourceVersion) return version;
  // client-go knows this cause, and answers it by listing afresh.
  throw new ApiError(
    504,
    'Timeout',
    `Timeout: Too large resource version: ${version}, current: ${cluster.resourceVersion}`,
    {
      causes: [{ reason: 'ResourceVersionTooLarge', message: 'Too large resource version' }],
    },
  );
}
