import { checkFieldSelector, type Cluster } from '#cluster';
import { ApiError, badRequest, fieldMatcher, labelMatcher, type KubeObject } from '#kube';
import type { ApiRequest } from './api-request.js';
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
