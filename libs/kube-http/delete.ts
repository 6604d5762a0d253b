import type { Cluster } from '#cluster';
import { badRequest, groupOf, isMap } from '#kube';
import { flag, type ApiRequest } from './api-request.js';
import type { Answer, ServerContext } from './context.js';
import { keyOf } from './read.js';
import { storedTypeOf } from './resource.js';
import { selectionOf, wholeNumber } from './selection.js';
import { invalidOption } from './status.js';
import type { View } from './view.js';

type DeleteOptions = NonNullable<Parameters<Cluster['delete']>[2]>;

const POLICIES = ['Foreground', 'Background', 'Orphan'];
const SUCCESS = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success' };

/** Deleting one of these is answered with the object. Any other kind, once gone, is answered with a Status. */
const ANSWERED_WITH_OBJECT = new Set([
  ...[
    'Namespace',
    'PersistentVolume',
    'PersistentVolumeClaim',
    'Pod',
    'PodTemplate',
    'ResourceQuota',
    'Service',
    'ServiceAccount',
  ],
  'CustomResourceDefinition.apiextensions.k8s.io',
]);
const GROUPS_ANSWERED_WITH_OBJECT = new Set(['resource.k8s.io', 'storage.k8s.io']);

export function deleteOne({ cluster }: ServerContext, request: ApiRequest, view: View): Answer {
  const { resource, call } = request;
  const options = optionsOf(request, call.body);
  const object = cluster.delete(storedTypeOf(resource), keyOf(call), options);
  const group = groupOf(resource.apiVersion);
  const wasHeld = object.metadata.deletionTimestamp !== undefined && object.metadata.finalizers !== undefined;
  const isWhole =
    wasHeld ||
    ANSWERED_WITH_OBJECT.has(call.kind) ||
    (GROUPS_ANSWERED_WITH_OBJECT.has(group) && resource.kind !== 'CSIStorageCapacity');
  const details = { name: call.name, group: group || undefined, kind: resource.plural, uid: object.metadata.uid };
  return { object, body: isWhole ? view.object(object) : { ...SUCCESS, details } };
}

export function deleteCollection({ cluster }: ServerContext, request: ApiRequest, view: View): Answer {
  const options = optionsOf(request, request.call.body);
  const items = selectionOf(cluster, request).items();
  const metadata = { resourceVersion: String(cluster.resourceVersion) };
  const body = view.list(items, metadata);
  // One of them may own another, which is then gone by its turn.
  for (const item of items) if (cluster.get(item, item.metadata)) cluster.delete(item, item.metadata, options);
  return { body };
}

/** Deletes a Pod, whatever its disruption budget says. */
export function evict({ cluster }: ServerContext, request: ApiRequest): Answer {
  const { resource, call } = request;
  const given = isMap(call.body) ? call.body['deleteOptions'] : undefined;
  const object = cluster.delete(resource, keyOf(call), optionsOf(request, given));
  return { code: 201, object, body: { ...SUCCESS, code: 201 } };
}

function optionsOf({ query, call }: ApiRequest, body: unknown): DeleteOptions {
  const given = body ?? {
    propagationPolicy: query.get('propagationPolicy') || undefined,
    gracePeriodSeconds: wholeNumber(query, 'gracePeriodSeconds'),
    orphanDependents: flag(query, 'orphanDependents'),
  };
  if (!isMap(given) || !isMap(given['preconditions'] ?? {}) || !Number.isInteger(given['gracePeriodSeconds'] ?? 0)) {
    throw badRequest('the body cannot be handled as DeleteOptions');
  }
  const propagationPolicy = given['propagationPolicy'] ?? (given['orphanDependents'] ? 'Orphan' : undefined);
  if (propagationPolicy !== undefined && !POLICIES.includes(propagationPolicy as string)) {
    const detail = `${JSON.stringify(propagationPolicy)}: supported values: "Foreground", "Background", "Orphan", "nil"`;
    throw invalidOption('DeleteOptions', 'propagationPolicy', 'Unsupported value', detail);
  }
  return {
    propagationPolicy,
    preconditions: given['preconditions'] ?? undefined,
    gracePeriodSeconds: given['gracePeriodSeconds'] ?? undefined,
    dryRun: call.dryRun,
  } as DeleteOptions;
}
