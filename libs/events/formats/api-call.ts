import { STATUS_CODES } from 'node:http';
import { isMap, type JsonMap } from '#kube';
import type { Draft } from '../record.js';
import type { SkipReason } from '../tally.js';
import { bodyOfWrite, storedObject, type ApiCall } from './call-body.js';
import { listOf, mapOf, textOf, type RecordSink } from './format.js';
import { apiVersionOf, type Target } from './request-path.js';

const WRITES = new Set(['create', 'update', 'patch', 'apply', 'delete', 'deletecollection']);
const READS = new Set(['get', 'list', 'watch', 'head', 'options']);
const OTHER_VERBS = new Set(['post', 'put', 'connect', 'proxy']);
const STORING_SUBRESOURCES = /^(status|scale|finalize|approval|ephemeralcontainers|resize|eviction|binding)$/;

export function readApiCall(call: ApiCall, sink: RecordSink): void {
  const { verb, target } = call;
  if (READS.has(verb)) return readRead(call, sink);
  if (!WRITES.has(verb)) return OTHER_VERBS.has(verb) ? sink.skip('not-stored') : sink.damaged('its verb is unknown');
  if (!target) return call.uri ? sink.skip('not-stored') : sink.damaged('the audit event names no object');
  const ignored = reasonToIgnore(target);
  if (ignored && !isKubernetesEvent(target)) return sink.skip(ignored);
  const query = new URLSearchParams(call.uri.includes('?') ? call.uri.slice(call.uri.indexOf('?')) : '');
  const isDryRun = !!query.get('dryRun') || isDryRunDeletion(call);
  if (ignored) return sink.kubernetesEvent(isDryRun || refusalOf(call) ? undefined : (call.response ?? call.request));
  if (isDryRun) return sink.skip('dry-run');

  const draft = draftOf(call, target, operationOf(call, target));
  draft.actor = call.user;
  draft.manager = query.get('fieldManager') || call.userAgent?.split('/', 1)[0];
  draft.refusal = refusalOf(call);
  if (draft.refusal) draft.refusedBody = call.request;
  if (draft.operation === 'delete' && target.plural === 'pods') draft.gracePeriod = gracePeriodOf(call, query);
  if (verb === 'deletecollection' && !draft.refusal) return readCollectionDeletion(call, draft, query, sink);
  const { generateName, name } = mapOf(mapOf(call.request).metadata);
  const details = mapOf(call.status.details ?? mapOf(call.response).details);
  draft.name ||= textOf(name) ?? textOf(draft.refusal && generateName) ?? '';
  if (!draft.refusal) {
    if (verb === 'delete') draft.uid = textOf(details.uid);
    Object.assign(draft, bodyOfWrite(call, target, draft));
    if (draft.form === 'object') sink.isEarliest(identityOf(draft.body as JsonMap), call.time);
  }
  sink.keep(draft);
}

function isKubernetesEvent({ group, plural }: Target): boolean {
  return plural === 'events' && (group === '' || group === 'events.k8s.io');
}

function reasonToIgnore(target: Target): SkipReason | undefined {
  const { group, plural, subresource } = target;
  if (isKubernetesEvent(target)) return 'event-or-lease';
  if (plural === 'leases' && group === 'coordination.k8s.io') return 'event-or-lease';
  if (plural.endsWith('reviews') && /\.(k8s|openshift)\.io$/.test(group)) return 'not-stored';
  if (plural === 'bindings' && group === '') return 'not-stored';
  return subresource && !STORING_SUBRESOURCES.test(subresource) ? 'not-stored' : undefined;
}

/** Deletions and evictions carry their options in the body. */
function deleteOptionsOf({ verb, request, target }: ApiCall): JsonMap {
  return mapOf(
    target?.subresource === 'eviction' ? mapOf(request).deleteOptions : verb.startsWith('delete') && request,
  );
}

function isDryRunDeletion(call: ApiCall): boolean {
  return listOf(deleteOptionsOf(call).dryRun).length > 0;
}

function gracePeriodOf(call: ApiCall, query: URLSearchParams): Draft['gracePeriod'] {
  const seconds = Number(textOf(deleteOptionsOf(call).gracePeriodSeconds ?? query.get('gracePeriodSeconds')));
  if (Number.isInteger(seconds)) return seconds;
  return isMap(call.request) || isMap(call.response) ? 'default' : undefined;
}

function operationOf({ verb, status }: ApiCall, { subresource }: Target): Draft['operation'] {
  if (verb.startsWith('delete') || subresource === 'eviction') return 'delete';
  return !subresource && (verb === 'create' || Number(status.code) === 201) ? 'create' : 'update';
}

function draftOf(call: ApiCall, target: Target, operation: Draft['operation']): Draft {
  const isNamespace = target.plural === 'namespaces' && target.group === '';
  return {
    source: 'audit',
    operation,
    apiVersion: apiVersionOf(target),
    plural: target.plural || undefined,
    namespace: isNamespace ? undefined : target.namespace,
    name: target.name ?? '',
    subresource: target.subresource,
    time: call.time,
    requestId: call.id,
  };
}

function refusalOf({ status, response }: ApiCall): Draft['refusal'] {
  const answer = mapOf(response).kind === 'Status' ? mapOf(response) : {};
  const code = Number(status.code ?? answer.code ?? ((status.status ?? answer.status) === 'Failure' ? 500 : 200));
  if (!(code >= 300)) return undefined;
  const reason = textOf(status.reason ?? answer.reason) ?? STATUS_CODES[code]?.replaceAll(' ', '') ?? 'Unknown';
  return { code, reason, message: textOf(status.message ?? answer.message) ?? '' };
}

function identityOf(object: JsonMap): string {
  const { uid, namespace, name } = mapOf(object.metadata);
  return textOf(uid) ?? `${textOf(object.kind)}/${textOf(namespace)}/${textOf(name)}`;
}

/** The whole objects in a response, whose items may leave their type to the list. */
function objectsIn(response: unknown, target: Target): Partial<Draft>[] {
  const { kind, items } = mapOf(response);
  const isList = typeof kind === 'string' && kind.endsWith('List') && Array.isArray(items);
  const objects = isList ? items.map((item) => ({ kind: kind.slice(0, -4), ...mapOf(item) })) : [response];
  return objects.flatMap((object) => storedObject(object, target) ?? []);
}

/** A read shows that an object existed, which matters only if nothing earlier did. */
function readRead(call: ApiCall, sink: RecordSink): void {
  const { target } = call;
  let kept = false;
  if (isMap(call.response) && target && target.subresource !== 'scale' && !reasonToIgnore(target)) {
    for (const object of objectsIn(call.response, target)) {
      const { uid, resourceVersion } = mapOf(mapOf(object.body).metadata);
      if (!(uid ?? resourceVersion) || !sink.isEarliest(identityOf(object.body as JsonMap), call.time)) continue;
      sink.keep({ ...draftOf(call, target, 'seen'), subresource: undefined, ...object });
      kept = true;
    }
  }
  if (!kept) sink.skip('read');
}

function readCollectionDeletion(call: ApiCall, draft: Draft, query: URLSearchParams, sink: RecordSink): void {
  const objects = objectsIn(call.response, call.target!);
  for (const object of objects) sink.keep({ ...draft, ...object, listed: true });
  if (objects.length > 0) return;
  const { items } = mapOf(call.response);
  if (items === null || (Array.isArray(items) && items.length === 0)) return sink.skip('no-change');
  const selectors = {
    labels: query.get('labelSelector') || undefined,
    fields: query.get('fieldSelector') || undefined,
  };
  sink.keep({ ...draft, operation: 'delete-collection', name: '', selectors });
}
