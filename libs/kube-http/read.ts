import { ApiError, badRequest, groupOf, type KubeObject, type ObjectKey } from '#kube';
import type { Cluster } from '#cluster';
import type { ApiRequest } from './api-request.js';
import type { Answer, ServerContext } from './context.js';
import type { ApiCall } from './hooks.js';
import type { Page } from './pages.js';
import { storedTypeOf } from './resource.js';
import { requestedVersion, selectedState, selectionOf, wholeNumber } from './selection.js';
import { expired, invalidOption } from './status.js';
import type { View } from './view.js';

export function keyOf({ namespace, name }: ApiCall): ObjectKey {
  return { namespace, name: name! };
}

/** The object that a request names, or a 404. */
export function existing(cluster: Cluster, { resource, call }: ApiRequest): KubeObject {
  const object = cluster.get(storedTypeOf(resource), keyOf(call));
  if (object) return object;
  const group = groupOf(resource.apiVersion) || undefined;
  const message = `${resource.plural}${group ? `.${group}` : ''} ${JSON.stringify(call.name)} not found`;
  throw new ApiError(404, 'NotFound', message, { name: call.name, group, kind: resource.plural });
}

export function get({ cluster }: ServerContext, request: ApiRequest, view: View): Answer {
  requestedVersion(cluster, request.query);
  const object = existing(cluster, request);
  return { object, body: view.object(object) };
}

export function inServedOrder(
  { hooks }: ServerContext,
  call: ApiCall,
  items: readonly KubeObject[],
): readonly KubeObject[] {
  return hooks.orderList?.([...items], call) ?? items;
}

export function list(context: ServerContext, request: ApiRequest, view: View): Answer {
  const { cluster, pages } = context;
  const { query, call } = request;
  const selection = selectionOf(cluster, request);
  const [limit, token] = [wholeNumber(query, 'limit'), query.get('continue')];
  const version = requestedVersion(cluster, query);
  checkListOptions(query, version);
  if (query.get('resourceVersionMatch') === 'Exact' && version !== cluster.resourceVersion) {
    throw expired('The resourceVersion for the provided list is too old.');
  }
  const scope = JSON.stringify([call.kind, call.namespace, call.labelSelector, call.fieldSelector]);
  const firstPage = (): Page => {
    const { items, resourceVersion } = selectedState(context, request, selection);
    return pages.first({ scope, items: inServedOrder(context, call, items), resourceVersion }, limit);
  };
  const { items, metadata } = token ? pages.next(token, scope, limit) : firstPage();
  return { body: view.list(items, metadata) };
}

function checkListOptions(query: URLSearchParams, version: number | undefined): void {
  const match = query.get('resourceVersionMatch');
  if (query.has('sendInitialEvents')) {
    throw invalidOption('ListOptions', 'sendInitialEvents', 'Forbidden', 'sendInitialEvents is forbidden for list');
  }
  if (match && version === undefined) {
    throw invalidOption(
      'ListOptions',
      'resourceVersionMatch',
      'Forbidden',
      'resourceVersionMatch is forbidden unless resourceVersion is provided',
    );
  }
  if (match && match !== 'Exact' && match !== 'NotOlderThan') {
    throw invalidOption(
      'ListOptions',
      'resourceVersionMatch',
      'Unsupported value',
      `${JSON.stringify(match)}: supported values: "Exact", "NotOlderThan", ""`,
    );
  }
  if (version && query.get('continue'))
    throw badRequest('specifying resource version is not allowed when using continue');
}
